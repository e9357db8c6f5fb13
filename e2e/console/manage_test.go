package console

import (
	"os"
	"testing"

	"filippo.io/age"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/e2e/s3test"
	"github.com/synvault/synvault/internal/app"
)

func TestAnEncryptedBucketIsAddedEditedAndRemoved(t *testing.T) {
	t.Parallel()
	h, server := newHost(t), s3test.Start(t)
	key, err := age.GenerateHybridIdentity()
	require.NoError(t, err)
	b := serve(t, h).browse()

	b.open("/repositories/new")
	b.click("S3 bucket")
	b.next("Connection")
	for _, field := range [][2]string{{"bucket", server.Bucket(t)}, {"prefix", "kvm1/a b"}, {"endpoint", server.URL}, {"access_key", s3test.AccessKey}, {"secret_key", "wrong"}} {
		b.fill(field[0], field[1])
	}
	b.click("Test the connection")
	b.see(".outcome [role=alert]", "secret")
	b.fill("secret_key", s3test.SecretKey)
	b.next("Options")
	b.fill("name", "offsite")
	b.fill("recipients", key.Recipient().String())
	b.click("Add the repository")
	b.see(".facts", "Stored, sealed")

	b.click("Edit")
	b.fill("bandwidth", "20 MiB")
	b.click("Save")
	b.see(".facts", "20 MiB/s")
	h.Run("backup", "cmd:notes", "--to", "offsite")

	b.open("/points/notes")
	b.fill("identity", key.String())
	b.click("Run a drill")
	b.see("#state", "Completed")
	assert.NotNil(t, h.Points()[0].DrilledAt)

	h.Run("job", "delete", "notes")
	b.open("/repositories/offsite")
	b.click("More")
	b.click("Remove the repository")
	b.confirm()
	b.see("#toasts", "Its files stay")
	assert.Empty(t, h.Points())
}

func TestPointsAndJobsAreManagedByTheirButtons(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	s := serve(t, h)
	for range 4 {
		h.Run("backup", "cmd:notes", "--to", h.Path("backups"))
	}
	points, b := h.Points(), s.browse()

	b.open("/points/" + string(points[0].ID))
	b.click("Pin")
	b.see(".actions", "Unpin")
	b.open("/points/" + string(points[1].ID))
	b.click("Delete")
	b.confirm()
	b.see("#state", "Completed")
	assert.Len(t, h.Points(), 3)

	b.open("/jobs/notes")
	b.click("More")
	b.click("Prune now")
	b.confirm()
	b.see("#state", "Completed")
	left := h.Points()
	require.Len(t, left, 2)
	assert.Equal(t, points[0].ID, left[0].ID, "the pinned point stays")

	require.NoError(t, os.Remove(harness.StreamFile(t, h.Path("backups"), left[0], 0)))
	b.open("/points/" + string(left[0].ID))
	b.click("Verify")
	b.see("main", "is missing")

	b.open("/hosts")
	b.click("Drain")
	b.confirm()
	b.see("tbody", "Drained")
	assert.Contains(t, h.Fail("job", "run", "notes"), "drained")
	b.click("Resume")
	b.see("tbody button", "Drain")

	b.open("/jobs/notes")
	b.click("More")
	b.click("Delete the job")
	b.confirm()
	b.see("#toasts", "Its restore points stay")
	assert.Empty(t, h.JSON[[]app.Job]("job", "list"))
}
