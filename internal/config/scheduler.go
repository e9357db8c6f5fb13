package config

// Scheduler is the [scheduler] section.
type Scheduler struct{}

// Alerts is the [alerts] section.
type Alerts struct{}

func defaultScheduler() Scheduler { return Scheduler{} }

func (s Scheduler) validate() error { return nil }

func (a Alerts) validate() error { return nil }
