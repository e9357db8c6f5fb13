package faults

import (
	"slices"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/pkg/events"
)

// checkPoints requires that both catalogs list all that was reported complete,
// that all they list restores, and that the stores hold nothing else.
func (c *chaos) checkPoints() {
	points := listPoints(c.t, c.clients[0], "")
	require.Equal(c.t, points, listPoints(c.t, c.clients[1], ""))
	admin := c.members[0].Host
	assert.Empty(c.t, harness.Files(c.t, c.staging))
	assert.Empty(c.t, admin.Strays(c.directory, storedIn("disk", points)))
	assert.Empty(c.t, bucketStrays(admin, c.s3, c.bucket, storedIn("s3", points)))

	for _, u := range c.users {
		var listed []events.TaskID
		for _, point := range slices.DeleteFunc(slices.Clone(points), func(point app.RestorePoint) bool { return point.Job != u.job }) {
			// A scheduler's run, or one whose request went unanswered, read what was there.
			candidates := u.written
			if source, known := u.read[point.ID]; known {
				candidates = []content{source}
			}
			requireRestores(c.t, c.clients[0], point, candidates...)
			listed = append(listed, point.ID)
		}
		assert.Subset(c.t, listed, u.promised)
	}
}

// outageCodes are those with which work may fail while something is down.
var outageCodes = []events.Code{
	events.CodeUnavailable, events.CodeRepositoryUnavailable, events.CodeInterrupted,
	events.CodeStalled, events.CodeTransferFailed, events.CodeRestoreFailed,
}

// checkHistory requires of the log itself that each run ended exactly once, before
// its job's next began, and that no scheduled time was answered twice.
func (c *chaos) checkHistory() {
	active := map[events.Owner]events.TaskID{}
	slots := map[events.Owner]time.Time{}
	ends := map[string]int{}
	end := func(event events.Event, run events.TaskID, how string) {
		require.Equal(c.t, active[event.Owner], run, "%s of a run that was not active", event.Payload.Kind())
		delete(active, event.Owner)
		ends[how]++
	}
	for _, event := range c.history() {
		switch payload := event.Payload.(type) {
		case events.RunRequested:
			require.Empty(c.t, active[event.Owner], "a job had two active runs")
			active[event.Owner] = payload.ID
			if !payload.Slot.IsZero() {
				require.True(c.t, payload.Slot.After(slots[event.Owner]), "a scheduled time was answered twice")
				slots[event.Owner] = payload.Slot
			}
		case events.ManifestCommitted:
			end(event, payload.ID, "committed")
		case events.Ended:
			if payload.Noun == events.TaskRun {
				end(event, payload.ID, string(payload.State))
			}
			if payload.Error != nil && payload.State == events.Failed {
				c.t.Logf("%s %s %s failed: %s", event.Time.Local().Format(time.TimeOnly), payload.Noun, payload.ID.Short(), payload.Error)
				assert.Contains(c.t, outageCodes, payload.Error.Code, "no fault explains this failure")
			}
		}
	}
	require.Empty(c.t, active, "runs never ended")
	require.Len(c.t, listPoints(c.t, c.clients[0], ""), ends["committed"])
	c.t.Logf("runs ended so: %v", ends)
}
