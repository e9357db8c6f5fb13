// Package manual_test runs the commands in the README and docs/ as they are
// written. Those that need a pool run in the lab. The fleet and datasets packages
// run the rest of the pages on events, fleets and the format.
package manual_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
)

// page returns a page's blocks of commands.
func page(t *testing.T, name string) []string {
	blocks := harness.Blocks(t, name, "sh")
	require.NotEmpty(t, blocks, name)
	return blocks
}

// follow runs blocks of commands, each of which must succeed. The manual's example
// of a time stands for one after the points were made.
func follow(h *harness.Host, blocks ...string) {
	h.T.Helper()
	for _, block := range blocks {
		h.Shell("set -x\n" + strings.ReplaceAll(block, "'2027-01-31 14:00'", `"$(date -d tomorrow -I)"`)).Succeed()
	}
}
