package events

import "strings"

// SourceKind says what sort of thing a job backs up.
type SourceKind string

// The kinds of source.
const (
	SourceVM      SourceKind = "vm"
	SourceZFS     SourceKind = "zfs"
	SourceCluster SourceKind = "cluster"
	SourceCommand SourceKind = "cmd"
)

// Source is the thing that a job backs up.
type Source struct {
	Kind SourceKind `json:"kind"`
	Name string     `json:"name"`
	Host Host       `json:"host"`
	// UUID binds a job to one VM, whatever that is later called.
	UUID string `json:"uuid,omitempty"`
}

// ParseSource reads "KIND:NAME" or "KIND:NAME@HOST".
func ParseSource(text string) (Source, error) {
	kind, rest, _ := strings.Cut(text, ":")
	source := Source{Kind: SourceKind(kind), Name: rest}
	if name, host, found := strings.CutLast(rest, "@"); found {
		source.Name, source.Host = name, Host(host)
		if !IsToken(host) {
			return Source{}, Errorf(CodeInvalid, "%q in source %q is not a host name", host, text)
		}
	}
	switch source.Kind {
	case SourceVM, SourceZFS, SourceCluster, SourceCommand:
		if source.Name != "" {
			return source, nil
		}
	}
	return Source{}, Errorf(CodeInvalid, "%q is not a source: write vm:NAME, zfs:DATASET, cluster:NAME or cmd:NAME", text)
}

// String returns "KIND:NAME".
func (s Source) String() string { return string(s.Kind) + ":" + s.Name }

// Same reports whether two sources are one thing, though a VM may have been renamed.
func (s Source) Same(other Source) bool { return s.Identity() == other.Identity() }

// Identity returns the source without what may change about it.
func (s Source) Identity() Source {
	if s.UUID != "" {
		s.Name = ""
	}
	return s
}

// Incremental reports whether sources of this kind can send only what changed.
func (k SourceKind) Incremental() bool { return k == SourceVM || k == SourceZFS }
