package console

import (
	"net/http"
	"net/url"
	"path/filepath"
	"testing"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/internal/export/sample"
)

func TestAClusterIsRestoredAfterADryRunAndItsTypedName(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	query := addCluster(h, "orders")
	query("CREATE TABLE t (v); INSERT INTO t VALUES ('saved'); SELECT 1")
	s := serve(t, h)
	b := s.browse()
	b.click("Clusters")
	b.see("#jobless", "orders")
	h.Run("backup", "cluster:orders", "--to", h.Path("backups"))
	query("UPDATE t SET v = 'spoilt'; SELECT 1")

	skipped := s.post("/tasks/"+string(h.Runs()[0].ID)+"/restore", url.Values{"confirm": {"orders"}, "force": {"on"}}, "Authorization", "Bearer "+h.Token("token"))
	assert.Equal(t, http.StatusOK, skipped.Status, skipped.Body)
	assert.Contains(t, skipped.Body, "only after a good dry run")

	b.click("Restore, after a dry run")
	b.clickOn(".choice", "Crash-consistent")
	b.click("Start the dry run")
	b.see("#report", "Nothing was changed")
	b.click("Replace the data")
	b.fill("confirm", "order")
	b.click("Restore the cluster")
	b.see(".outcome [role=alert]", `type the name "orders"`)
	assert.Equal(t, []string{"spoilt"}, query("SELECT v FROM t"))

	b.fill("confirm", "orders")
	b.click("Restore the cluster")
	b.see("#report", "Cluster orders is restored.")
	assert.Equal(t, []string{"saved"}, query("SELECT v FROM t"))
}

func TestADiskIsDownloadedFromARestorePoint(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	want, err := sample.Write(t.Context(), h.Path("recorded"))
	require.NoError(t, err)
	s := serve(t, h)
	h.Run("repo", "add", "recorded", h.Path("recorded"), "--existing")
	b := s.browse()
	_, err = chromedp.CallBrowser(b.ctx, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{
		Behavior: "allow", DownloadPath: h.Dir, BrowserContextID: chromedp.FromContext(b.ctx).BrowserContextID,
	})
	require.NoError(t, err)

	b.open("/points/" + sample.Job + "/restore")
	b.see("#wizard", "No host has a ZFS pool")
	b.open("/points/" + sample.Job)
	b.fill("disk", "vda")
	b.click("Download disk")
	var saved []string
	harness.Wait(t, "the download", func() bool {
		saved, _ = filepath.Glob(h.Path("*.raw"))
		return len(saved) > 0
	})
	assert.Equal(t, want, harness.Digest(t, saved[0]))
}
