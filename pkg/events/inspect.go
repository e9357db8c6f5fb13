package events

// InspectRequested asks a host whether a source exists or, if the source has
// no name, which sources of its kind there are.
type InspectRequested struct {
	Request
	Source Source `json:"source"`
}

// Inventory is a host's answer to [InspectRequested].
type Inventory struct {
	Sources []Found `json:"sources"`
}

// Found is a source as its host sees it.
type Found struct {
	Source Source `json:"source"`
	// State is a VM's, such as "running".
	State    string   `json:"state,omitempty"`
	Datasets []string `json:"datasets,omitempty"`
	// Problem says why a backup of the source would fail as it stands.
	Problem string `json:"problem,omitempty"`
}

func (InspectRequested) Kind() Kind { return "inspect.requested" }

func init() { register(InspectRequested{}) }
