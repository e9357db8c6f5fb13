package events

// Cluster describes the partitioned database of a restore point.
type Cluster struct {
	Name string `json:"name"`
}
