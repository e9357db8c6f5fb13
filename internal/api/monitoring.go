package api

import "github.com/synvault/synvault/internal/app"

// How things stand, and what is to come.
var (
	GetStatus = define("get-status", "GET status", ok, "Say what is protected, overdue, failing or damaged", (*app.App).GetStatus)
	ListSlots = define("list-job-slots", "GET jobs/{id}/next", ok, "List a job's next scheduled times", (*app.App).ListSlots)
)
