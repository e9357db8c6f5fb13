package api

import (
	"github.com/synvault/synvault/internal/app"
)

// Jobs and their runs.
var (
	BackUp      = define("back-up", "POST backups", accepted, "Back a source up, adding its repository and job if they are new", (*app.App).BackUp)
	ListJobs    = define("list-jobs", "GET jobs", ok, "List jobs by name", (*app.App).ListJobs)
	CreateJob   = define("create-job", "POST jobs", created, "Add a job", (*app.App).CreateJob)
	GetJob      = define("get-job", "GET jobs/{id}", ok, "Get a job", (*app.App).GetJob)
	UpdateJob   = define("update-job", "PUT jobs/{id}", ok, "Edit a job", (*app.App).UpdateJob)
	RebindJob   = define("rebind-job", "POST jobs/{id}/rebind", ok, "Point a job at another VM, such as a restored one", (*app.App).RebindJob)
	DeleteJob   = define("delete-job", "DELETE jobs/{id}", ok, "Delete a job and release its anchor; its points stay", (*app.App).DeleteJob)
	RunJob      = define("run-job", "POST jobs/{id}/run", accepted, "Start a run", (*app.App).RunJob)
	CancelJob   = define("cancel-job", "POST jobs/{id}/cancel", ok, "Cancel a job's active run", (*app.App).CancelJob)
	PauseJob    = define("pause-job", "POST jobs/{id}/pause", ok, "Stop a job's schedule", (*app.App).PauseJob)
	ResumeJob   = define("resume-job", "POST jobs/{id}/resume", ok, "Start a job's schedule again", (*app.App).ResumeJob)
	ReleaseJob  = define("release-job", "POST jobs/{id}/release", accepted, "Give up a job's anchor", (*app.App).ReleaseJob)
	Prune       = define("prune-job", "POST jobs/{id}/prune", accepted, "Delete the points that retention lets go", (*app.App).Prune)
	ListJobRuns = define("list-job-runs", "GET jobs/{id}/runs", ok, "List a job's runs, newest first", (*app.App).ListJobRuns)
	ListSlots   = define("list-job-slots", "GET jobs/{id}/next", ok, "List a job's next scheduled times", (*app.App).ListSlots)
	ListChains  = define("list-job-chains", "GET jobs/{id}/chains", ok, "List a job's chains, and why retention keeps each point", (*app.App).ListChains)
	GetRun      = define("get-run", "GET runs/{id}", ok, "Get a run", (*app.App).GetTask)
)

// Tasks of every kind.
var (
	ListTasks  = define("list-tasks", "GET tasks", ok, "List runs, restores, prunes and other tasks, newest first", (*app.App).ListTasks)
	GetTask    = define("get-task", "GET tasks/{id}", ok, "Get a task", (*app.App).GetTask)
	CancelTask = define("cancel-task", "POST tasks/{id}/cancel", ok, "Cancel a task", (*app.App).CancelTask)
)

// Restore points.
var (
	ListPoints    = define("list-restore-points", "GET restore-points", ok, "List restore points, oldest first", (*app.App).ListPoints)
	GetPoint      = define("get-restore-point", "GET restore-points/{id}", ok, "Get a restore point", (*app.App).GetPoint)
	DeletePoint   = define("delete-restore-point", "DELETE restore-points/{id}", accepted, "Delete a point that nothing depends on", (*app.App).DeletePoint)
	PinPoint      = define("pin-restore-point", "POST restore-points/{id}/pin", ok, "Keep a point and its chain", (*app.App).PinPoint)
	UnpinPoint    = define("unpin-restore-point", "POST restore-points/{id}/unpin", ok, "Leave a point to retention again", (*app.App).UnpinPoint)
	Restore       = define("restore", "POST restore", accepted, "Restore a point as something new, or drill it", (*app.App).Restore)
	Verify        = define("verify", "POST verify", accepted, "Read points back", (*app.App).Verify)
	SwitchPruning = define("switch-pruning", "PUT pruning", ok, "Pause or resume all pruning", (*app.App).SwitchPruning)
)

// Repositories.
var (
	ListRepositories   = define("list-repositories", "GET repositories", ok, "List repositories by name", (*app.App).ListRepositories)
	CreateRepository   = define("create-repository", "POST repositories", created, "Set up or adopt a repository", (*app.App).CreateRepository)
	TestLocation       = define("test-location", "POST repositories/test", ok, "Test a location before adding it", (*app.App).TestLocation)
	GetRepository      = define("get-repository", "GET repositories/{id}", ok, "Get a repository", (*app.App).GetRepository)
	UpdateRepository   = define("update-repository", "PUT repositories/{id}", ok, "Edit a repository", (*app.App).UpdateRepository)
	RemoveRepository   = define("remove-repository", "DELETE repositories/{id}", ok, "Forget a repository; its files stay", (*app.App).RemoveRepository)
	TestRepository     = define("test-repository", "POST repositories/{id}/test", ok, "Write, read back and delete a test object", (*app.App).TestRepository)
	ScanRepository     = define("scan-repository", "POST repositories/{id}/scan", ok, "Compare a repository with the catalog", (*app.App).ScanRepository)
	SyncRepository     = define("sync-repository", "POST repositories/{id}/sync", accepted, "Copy or repair the points that are due in a repository", (*app.App).SyncRepository)
	TakeOverRepository = define("take-over-repository", "POST repositories/{id}/takeover", ok, "Become the owner of a repository's jobs", (*app.App).TakeOverRepository)
)

// Hosts, and logins to the bus.
var (
	ListHosts   = define("list-hosts", "GET hosts", ok, "List hosts and the services that they run", (*app.App).ListHosts)
	GetHost     = define("get-host", "GET hosts/{id}", ok, "Get a host", (*app.App).GetHost)
	DrainHost   = define("drain-host", "POST hosts/{id}/drain", ok, "Stop a host from taking new work", (*app.App).DrainHost)
	IssueLogin  = define("issue-login", "POST logins", created, "Let a host or a reader onto the bus", (*app.App).IssueLogin)
	RevokeLogin = define("revoke-login", "DELETE logins/{kind}/{name}", ok, "Shut a host or a reader out", (*app.App).RevokeLogin)
	GetAccounts = define("get-accounts", "GET logins/accounts", ok, "Get the accounts for outside NATS servers", (*app.App).GetAccounts)
)

// What there is to back up.
var (
	ListVMs     = define("list-vms", "GET vms", ok, "List VMs with their datasets and jobs", (*app.App).ListVMs)
	ListSources = define("list-sources", "GET sources", ok, "Ask the hosts for their VMs, datasets, clusters and commands", (*app.App).ListSources)
	ProtectVMs  = define("protect-vms", "POST vms/protect", ok, "Add a job for each VM that has none", (*app.App).ProtectVMs)
)

// How things stand.
var (
	GetStatus = define("get-status", "GET status", ok, "Say what is protected, overdue, failing or damaged", (*app.App).GetStatus)
	ListUsage = define("list-usage", "GET usage", ok, "List how much was stored, day by day", (*app.App).ListUsage)
)
