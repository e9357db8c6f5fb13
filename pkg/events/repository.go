package events

// RepositoryKind says where a repository keeps its files.
type RepositoryKind string

// The kinds of repository.
const (
	RepositoryDirectory RepositoryKind = "directory"
	RepositoryNFS       RepositoryKind = "nfs"
	RepositoryS3        RepositoryKind = "s3"
	RepositoryZFS       RepositoryKind = "zfs"
	RepositoryPeer      RepositoryKind = "peer"
)

// Repository is a place for restore points.
type Repository struct {
	ID   RepositoryID   `json:"id"`
	Name string         `json:"name"`
	Kind RepositoryKind `json:"kind"`
	// Location is the path or URL, which never holds a secret.
	Location string `json:"location"`
	// Host is the only host whose movers may open it, or [AnyHost].
	Host Host `json:"host"`
	// SealedSecret holds the credentials, encrypted to the movers' key.
	SealedSecret []byte   `json:"sealed_secret,omitempty"`
	Encoding     Encoding `json:"encoding"`
	ReadOnly     bool     `json:"read_only,omitempty"`
	// LockDays is the Object Lock retention that each new object gets.
	LockDays       int   `json:"lock_days,omitempty"`
	CapacityLimit  int64 `json:"capacity_limit_bytes,omitempty"`
	BytesPerSecond int64 `json:"bandwidth_limit_bps,omitempty"`

	// The mover that attaches the repository fills in the rest.

	// Identity is the id in repository.json.
	Identity string `json:"identity,omitempty"`
	// Path is the directory on Host that holds the files, if there is one.
	Path string `json:"path,omitempty"`
	// Locked is set if Object Lock is confirmed and a retention applies.
	Locked bool `json:"locked,omitempty"`
}

// AttachMode says what may be at a location that is being attached.
type AttachMode string

// The attach modes.
const (
	AttachNew      AttachMode = "new"
	AttachExisting AttachMode = "existing"
	AttachEither   AttachMode = "either"
	AttachEdit     AttachMode = "edit"
)

// AttachRequested asks a mover to set up, adopt or re-check a repository.
type AttachRequested struct {
	Request
	Repository   Repository `json:"repository"`
	Mode         AttachMode `json:"mode"`
	CreateBucket bool       `json:"create_bucket,omitempty"`
}

// ProbeRequested asks a mover to write, read back and delete a test object.
// The repository need not have been added.
type ProbeRequested struct {
	Request
	Repository Repository `json:"repository"`
}

// ScanRequested asks a mover to adopt the points that the log does not know,
// and to note which of the known ones are there.
type ScanRequested struct {
	Request
}

// TakeoverRequested asks a mover to make this installation the owner of every
// job in a repository.
type TakeoverRequested struct {
	Request
}

// RepositorySaved records a repository that a mover has opened, new or edited.
type RepositorySaved struct {
	Repository Repository `json:"repository"`
}

// RepositoryObserved records that a repository went away or came back.
type RepositoryObserved struct {
	RepositoryID RepositoryID `json:"repository_id"`
	// Problem is empty if the repository is available.
	Problem string `json:"problem,omitempty"`
}

// RepositoryRemoved forgets a repository. Its files stay.
type RepositoryRemoved struct {
	RepositoryID RepositoryID `json:"repository_id"`
}

func (AttachRequested) Kind() Kind    { return "attach.requested" }
func (ProbeRequested) Kind() Kind     { return "probe.requested" }
func (ScanRequested) Kind() Kind      { return "scan.requested" }
func (TakeoverRequested) Kind() Kind  { return "takeover.requested" }
func (RepositorySaved) Kind() Kind    { return "repository.saved" }
func (RepositoryObserved) Kind() Kind { return "repository.observed" }
func (RepositoryRemoved) Kind() Kind  { return "repository.removed" }

func init() {
	register(AttachRequested{})
	register(ProbeRequested{})
	register(ScanRequested{})
	register(TakeoverRequested{})
	register(RepositorySaved{})
	register(RepositoryObserved{})
	register(RepositoryRemoved{})
}
