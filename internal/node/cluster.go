package node

// addClusters adds the format in which a cluster's point is written out.
func (n *node) addClusters(all kinds) {}

// startCoordinator runs the cluster coordinator and adds its routes.
func (n *node) startCoordinator() error { return nil }
