package api

import "github.com/synvault/synvault/internal/app"

// Virtual machines.
var (
	ListVMs    = define("list-vms", "GET vms", ok, "List VMs with their datasets and jobs", (*app.App).ListVMs)
	ProtectVMs = define("protect-vms", "POST vms/protect", ok, "Add a job for each VM that has none", (*app.App).ProtectVMs)
	RebindJob  = define("rebind-job", "POST jobs/{id}/rebind", ok, "Point a job at another VM, such as a restored one", (*app.App).RebindJob)
)
