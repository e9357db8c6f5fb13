package events

// VM identifies the virtual machine of a restore point.
type VM struct {
	Name string `json:"name"`
	Slug string `json:"slug"`
	UUID string `json:"uuid"`
}
