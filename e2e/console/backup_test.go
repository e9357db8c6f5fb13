package console

import (
	"os"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/pkg/events"
)

// trickle writes until a file called "enough" appears.
const trickle = "until [ -e enough ]; do head -c 1000000 /dev/zero; sleep 0.1; done"

func TestFromNothingToARestorePoint(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	h.Source("appdb", trickle)
	h.Configure(harness.SmallSegments)
	b := serve(t, h).browse()

	b.see("h1", "Nothing is backed up yet")
	b.click("Add a repository")
	b.next("Connection")
	b.fill("location", h.Path("backups"))
	b.click("Test the connection")
	b.see(".outcome", "works")
	b.next("Options")
	b.fill("name", "local")
	b.fill("capacity", "1 GiB")
	b.click("Add the repository")
	b.see("#toasts", "Added repository local.")

	b.click("New job")
	b.click("left out")
	b.see(".left-out", "VM sources on kvm1")
	b.click("appdb")
	b.next("Repository")
	b.next("Schedule")
	b.click("Weekly")
	b.until(`[...document.querySelectorAll("#slots li")].filter(li => /^Sun .*02:00/s.test(li.innerText)).length === 5`)
	b.fill("cron", "61 * * * *")
	refusal := b.see("#slots [role=alert]", "61")
	b.click("Next")
	assert.Equal(t, refusal, b.see(".outcome [role=alert]", "61"))
	assert.Contains(t, h.Fail("job", "add", "x", "cmd:appdb", "--repo", "local", "--cron", "61 * * * *"), refusal)
	b.fill("timezone", "Asia/Tokyo")
	b.fill("cron", "30 4 29 2 *")
	b.see("#slots", "04:30 JST")
	b.next("Retention")
	b.fill("daily", "3")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.see(".facts", "3 daily, 4 weekly, 6 monthly, 1 yearly")
	b.click("Create the job")
	b.see("h1", "No backup yet")
	job := h.JSON[[]app.Job]("job", "list")[0]
	assert.Equal(t, "appdb", job.Name)
	assert.Equal(t, events.Schedule{Cron: "30 4 29 2 *", Timezone: "Asia/Tokyo", Enabled: true}, job.Schedule)

	b.click("Run now")
	b.see("#step-transfer.is-running", "Transfer")
	b.until(`document.querySelector("#bytes").innerText !== %s`, b.see("#bytes", "MiB"))
	b.see("#dock summary", "1 running")
	b.click("Cancel run")
	b.confirm()
	b.see("#state", "Cancelled")
	b.see("#step-verify", "Not reached")
	assert.Empty(t, h.Points())

	b.click("Run again")
	b.see("#step-transfer.is-running", "Transfer")
	require.NoError(t, os.WriteFile(h.Path("enough"), nil, 0o600))
	b.see("#step-prune.is-completed", "Nothing deleted")
	assert.Equal(t, 4, b.count(".steps .is-completed"))

	b.click("Overview")
	b.see("#verdict", "Every job is protected")
	b.see(".figures", "1 good, 1 cancelled")
	b.click("Restore points")
	b.see("tbody tr", "Crash-consistent")
}

func TestADeadRepositoryShowsAsItHappens(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	s := serve(t, h)
	h.Run("backup", "cmd:notes", "--to", h.Path("usb"))
	b := s.browse()
	b.see("#verdict", "1 of 1 job is not protected on a schedule")

	require.NoError(t, os.Rename(h.Path("usb"), h.Path("unplugged")))
	h.Fail("job", "run", "notes")
	b.see("#verdict.is-failed", "repository usb is unavailable")

	b.open("/repositories/usb")
	b.click("Test the connection")
	b.see("#toasts [role=alert]", h.Path("usb"))
	b.open("/jobs/new")
	b.click("1 left out")
	b.see(".left-out", h.Path("usb"))

	b.open("/repositories/new")
	b.next("Connection")
	b.fill("location", h.ConfigFile()+"/backups")
	b.click("Test the connection")
	b.see(".outcome [role=alert]", "not a directory")
}

func TestTheJobsTableByKeyboardAndAnEdit(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	s := serve(t, h)
	h.Run("backup", "cmd:notes", "--to", h.Path("backups"))
	h.Run("job", "add", "other", "cmd:notes", "--repo", "backups")
	b := s.browse()

	b.open("/jobs")
	b.do(chromedp.KeyEvent("/"))
	b.until(`document.activeElement.name === "q"`)
	b.fill("q", "oth")
	b.see(".pager", "1 job")
	// Past the state's filter, the job's link and its run button.
	b.do(chromedp.KeyEvent(kb.Tab + kb.Tab + kb.Tab + kb.Tab + kb.Enter))
	b.see("tbody", "Paused")
	b.until(`document.activeElement.ariaLabel === "Resume other"`)

	before := h.JSON[[]app.Job]("job", "list")[0]
	b.open("/jobs/notes/edit")
	b.fill("weekly", "9")
	b.click("Save")
	b.see("#toasts", "Saved job notes.")
	b.see("#chains", "the newest good point")
	after := h.JSON[[]app.Job]("job", "list")[0]
	before.Retention.Weekly, before.UpdatedAt = 9, after.UpdatedAt
	assert.Equal(t, before, after, "an edit changes only what was typed")
}
