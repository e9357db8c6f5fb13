package node

// startScheduler runs the scheduler.
func (n *node) startScheduler() {}
