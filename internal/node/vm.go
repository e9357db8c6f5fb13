package node

import "github.com/synvault/synvault/internal/source/dataset"

// addVMs adds the source and the target of VMs.
func (n *node) addVMs(all kinds, datasets *dataset.Host) {}
