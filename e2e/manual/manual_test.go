//go:build !lab

package manual_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/internal/cli"
	"github.com/synvault/synvault/internal/export/sample"
)

func TestTheCommandsForClusters(t *testing.T) {
	t.Parallel()
	harness.Need(t, "sqlite3")
	harness.Need(t, "curl")
	h := harness.New(t)
	h.Shell("sqlite3 1.db 'create table t (n); insert into t values (1)'").Succeed()
	h.Configure("[clusters.orders]\npartitions = [['sqlite://" + h.Path("1.db") + "']]")
	server := h.Serve()
	h.Run("repo", "add", "vault", "vault")
	h.Run("backup", "cluster:orders", "--to", "vault")
	h.Run("job", "delete", "orders")
	filled := strings.NewReplacer("http://127.0.0.1:8420", server.URL, "POINT", h.Points()[0].ID.Short())

	blocks := page(t, "docs/clusters.md")
	require.Len(t, blocks, 3)
	follow(h, blocks[0], "rm orders.tar", filled.Replace(blocks[1]), filled.Replace(blocks[2]))
}

func TestTheDownloadOfADisk(t *testing.T) {
	t.Parallel()
	harness.Need(t, "curl")
	h := harness.New(t)
	sum, err := sample.Write(t.Context(), h.Path("repo"))
	require.NoError(t, err)
	h.Env = []string{"SERVER=" + h.Serve().URL, "TOKEN=" + h.Token("token")}
	h.Run("repo", "add", "found", "repo", "--existing")
	follow(h, page(t, "docs/export.md")[2:]...)
	assert.Contains(t, h.Shell("sha256sum web.raw").Succeed(), sum)
}

var (
	mention = regexp.MustCompile("`synvault ([a-z][^`|]*)")
	flag    = regexp.MustCompile(`--([a-z-]+)`)
	link    = regexp.MustCompile(`\]\(([^):#]+)[)#]`)
)

func TestEveryCommandAndFileThatAPageMentionsExists(t *testing.T) {
	pages, err := filepath.Glob(filepath.Join(harness.Checkout(), "docs", "*.md"))
	require.NoError(t, err)
	for _, name := range append(pages, filepath.Join(harness.Checkout(), "README.md")) {
		text, err := os.ReadFile(name)
		require.NoError(t, err)
		for _, target := range link.FindAllStringSubmatch(string(text), -1) {
			assert.True(t, harness.Exists(filepath.Join(filepath.Dir(name), target[1])), "%s links to %s", name, target[1])
		}
		for _, line := range mention.FindAllStringSubmatch(string(text), -1) {
			root := new(cli.CLI).Root()
			root.InitDefaultCompletionCmd()
			root.InitDefaultHelpCmd()
			command, _, err := root.Find(strings.Fields(line[1]))
			require.NoError(t, err, "%s: %s", name, line[1])
			command.InitDefaultHelpFlag()
			for _, used := range flag.FindAllStringSubmatch(line[1], -1) {
				assert.NotNil(t, command.Flag(used[1]), "%s: %s", name, line[1])
			}
		}
	}
}
