package api

import "github.com/synvault/synvault/internal/app"

// SyncRepository catches a second copy up.
var SyncRepository = define("sync-repository", "POST repositories/{id}/sync", accepted,
	"Copy or repair the points that are due in a repository", (*app.App).SyncRepository)
