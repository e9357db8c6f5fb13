package events

// InstallationCreated is the first event of a log.
type InstallationCreated struct {
	ID InstallationID `json:"id"`
	// Recipient is the movers' public key, which credentials are sealed to.
	Recipient string `json:"recipient"`
}

func (InstallationCreated) Kind() Kind { return "installation.created" }

func init() { register(InstallationCreated{}) }
