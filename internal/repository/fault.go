package repository

import (
	"fmt"

	"github.com/synvault/synvault/pkg/events"
)

// Fault is something wrong with one point's own files.
type Fault struct { //nolint:errname // a fault is a finding as much as an error
	Point     events.TaskID
	Condition events.Condition
	Problem   string
}

func (f *Fault) Error() string { return f.Problem }

// Unwrap gives every fault the code [events.CodeDamaged].
func (f *Fault) Unwrap() error { return &events.Error{Code: events.CodeDamaged, Message: f.Problem} }

// Finding returns the fault as one of a replica.
func (f *Fault) Finding(repository events.RepositoryID) events.Finding {
	return events.Finding{PointID: f.Point, RepositoryID: repository, Condition: f.Condition, Problem: f.Problem}
}

func damaged(point events.TaskID, format string, args ...any) error {
	return &Fault{Point: point, Condition: events.Damaged, Problem: fmt.Sprintf(format, args...)}
}
