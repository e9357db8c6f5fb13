package cli

import (
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/pkg/events"
)

// The exit statuses.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitNotFound    = 3
	exitConflict    = 4
	exitUnavailable = 5
	exitDamaged     = 6
	exitInterrupted = 130
)

const exitStatusHelp = `Exit status: 0 success, 1 failure, 2 bad usage or input, 3 not found, 4 refused
in the present state, 5 server or repository unavailable, 6 damaged backup,
130 interrupted.`

func exitStatus(err error) int {
	switch code := events.CodeOf(err); {
	case code == events.CodeDamaged:
		return exitDamaged
	case code == events.CodeInterrupted:
		return exitFailed
	case code == events.CodeRepositoryUnavailable, api.StatusOf(code) == http.StatusServiceUnavailable:
		return exitUnavailable
	case api.StatusOf(code) == http.StatusBadRequest:
		return exitUsage
	case api.StatusOf(code) == http.StatusNotFound:
		return exitNotFound
	case api.StatusOf(code) == http.StatusConflict:
		return exitConflict
	}
	return exitFailed
}

func (c *CLI) printError(err error) {
	if c.json {
		_ = json.NewEncoder(c.stderr).Encode(events.AsError(err, events.CodeInternal)) // there is nowhere left to say so
	} else if code := events.CodeOf(err); code != "" {
		fmt.Fprintf(c.stderr, "synvault: %s (%s)\n", printable(err.Error()), code)
	} else {
		fmt.Fprintf(c.stderr, "synvault: %s\n", printable(err.Error()))
	}
}
