package state

import (
	"time"

	"github.com/synvault/synvault/pkg/events"
)

// Installation is what holds for the whole log.
type Installation struct {
	ID events.InstallationID
	// Recipient is the movers' public key.
	Recipient     string
	PruningPaused bool
}

const installations table[Installation] = "installation/"

// Installation returns the installation, which is zero until it is created.
func (s State) Installation() Installation {
	installation, _ := installations.get(s, "")
	return installation
}

// CreateInstallation starts a log, unless it is started.
type CreateInstallation events.InstallationCreated

func (c CreateInstallation) decide(s State, _ time.Time) (*events.Event, error) {
	if s.Installation().ID != "" {
		return done()
	}
	return emit(events.AnyHost, events.Installation, events.InstallationCreated(c))
}
