package api

import "github.com/synvault/synvault/internal/app"

// What there is to back up, and what has become of the backups.
var (
	ListSources = define("list-sources", "GET sources", ok, "Ask the hosts for their VMs, datasets, clusters and commands", (*app.App).ListSources)
	ListChains  = define("list-job-chains", "GET jobs/{id}/chains", ok, "List a job's chains, and why retention keeps each point", (*app.App).ListChains)
	ListUsage   = define("list-usage", "GET usage", ok, "List how much was stored, day by day", (*app.App).ListUsage)
)
