package events

// BackupType is how a job backs up, or what one of its runs turned out to be.
type BackupType string

// A job is Full or ForeverIncremental; a run or a point is Full or Incremental.
const (
	Full               BackupType = "full"
	ForeverIncremental BackupType = "forever_incremental"
	Incremental        BackupType = "incremental"
)

// QuiesceMode says whether a guest's filesystems are frozen for its snapshot.
type QuiesceMode string

// The quiesce modes.
const (
	QuiesceTry     QuiesceMode = "try"
	QuiesceRequire QuiesceMode = "require"
	QuiesceOff     QuiesceMode = "off"
)

// AnchorMode says how the base of the next incremental is kept on the host.
type AnchorMode string

// The anchor modes.
const (
	AnchorHold     AnchorMode = "hold"
	AnchorBookmark AnchorMode = "bookmark"
)

// Schedule says when a job runs by itself.
type Schedule struct {
	Cron     string `json:"cron"`
	Enabled  bool   `json:"enabled"`
	Timezone string `json:"timezone"`
}

// Retention is how many days, weeks, months and years keep their newest point.
type Retention struct {
	Daily   int `json:"daily"`
	Weekly  int `json:"weekly"`
	Monthly int `json:"monthly"`
	Yearly  int `json:"yearly"`
}

// CopyPolicy keeps a second copy of a job's points.
type CopyPolicy struct {
	RepositoryID RepositoryID `json:"repository_id"`
	Retention    Retention    `json:"retention"`
}

// Job is what the operator decided about one source.
type Job struct {
	ID           JobID        `json:"id"`
	Name         string       `json:"name"`
	Source       Source       `json:"source"`
	BackupType   BackupType   `json:"backup_type"`
	Schedule     Schedule     `json:"schedule"`
	Retention    Retention    `json:"retention"`
	RepositoryID RepositoryID `json:"repository_id"`
	// FullEvery starts a new chain after this many incrementals; 0 never does.
	FullEvery    int         `json:"full_every"`
	Anchor       AnchorMode  `json:"anchor"`
	Quiesce      QuiesceMode `json:"quiesce"`
	ExcludeDisks []string    `json:"exclude_disks,omitempty"`
	Copy         *CopyPolicy `json:"copy,omitempty"`
	// VerifyDays is how often each point is read back; 0 never does.
	VerifyDays int `json:"verify_days"`
	// DrillDays is how often the newest point is restored as a test; 0 never does.
	DrillDays int `json:"drill_days"`
}

// JobCreated records a new job.
type JobCreated struct {
	Job          Job            `json:"job"`
	Installation InstallationID `json:"installation_id"`
}

// JobUpdated replaces a job's settings.
type JobUpdated struct {
	Job          Job            `json:"job"`
	Installation InstallationID `json:"installation_id"`
}

// JobAdopted records a job that was found in a repository.
type JobAdopted struct {
	Job Job `json:"job"`
	// Installation owns the job. Any other may only restore from it.
	Installation InstallationID `json:"installation_id"`
}

// JobSwitched pauses or resumes a job.
type JobSwitched struct {
	JobID  JobID `json:"job_id"`
	Paused bool  `json:"paused"`
}

// JobDeleted ends a job. Its points stay, and its anchor is released.
type JobDeleted struct {
	Release ReleaseRequested `json:"release"`
}

// ReleaseRequested asks a host to give up a job's anchor.
type ReleaseRequested struct {
	Request
	Installation InstallationID `json:"installation_id"`
	Job          Job            `json:"job"`
}

func (JobCreated) Kind() Kind       { return "job.created" }
func (JobUpdated) Kind() Kind       { return "job.updated" }
func (JobAdopted) Kind() Kind       { return "job.adopted" }
func (JobDeleted) Kind() Kind       { return "job.deleted" }
func (ReleaseRequested) Kind() Kind { return "release.requested" }

func (p JobSwitched) Kind() Kind {
	if p.Paused {
		return "job.paused"
	}
	return "job.resumed"
}

func init() {
	register(JobCreated{})
	register(JobUpdated{})
	register(JobAdopted{})
	register(JobSwitched{Paused: true}, JobSwitched{})
	register(JobDeleted{})
	register(ReleaseRequested{})
}
