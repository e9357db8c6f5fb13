package console

import (
	"regexp"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
)

func TestTheDemosLinkLogsInToAConsoleWithJobs(t *testing.T) {
	t.Parallel()
	h, scratch := newHost(t), t.TempDir()
	h.Env = []string{"TMPDIR=" + scratch}
	demo := h.Start("demo", "--serve")
	loginLink := regexp.MustCompile(`(http://\S+)/login#(\S+)\n`)
	var link []string
	harness.Wait(t, "the link", func() bool {
		require.False(t, demo.Exited(), demo.Stderr())
		link = loginLink.FindStringSubmatch(demo.Stdout())
		return link != nil
	})

	// The tab closes with the subtest, before the server goes from under it.
	t.Run("in a browser", func(t *testing.T) {
		b := newBrowser(t, link[1])
		b.logIn(link[2])
		b.open("/jobs")
		b.see("tbody", "ledger")
	})

	demo.Signal(syscall.SIGINT)
	assert.Zero(t, demo.Wait().Status, demo.Stderr())
	assert.Empty(t, harness.Files(t, scratch))
}
