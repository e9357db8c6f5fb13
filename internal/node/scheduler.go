package node

import "github.com/synvault/synvault/services/scheduler"

// startScheduler runs the scheduler.
func (n *node) startScheduler() {
	n.run(scheduler.Service{Log: n.Log, Settings: n.Config.Scheduler, Alerts: n.Config.Alerts, Logger: n.Logger}.Run)
}
