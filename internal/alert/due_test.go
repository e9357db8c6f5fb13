package alert_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/alert"
	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/internal/health"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/internal/state/statetest"
	"github.com/synvault/synvault/pkg/events"
)

var channels = alert.Channels(config.Alerts{
	Webhooks: []config.Webhook{{URL: "http://hook.invalid"}},
	Pings:    []config.Ping{{URL: "http://ping.invalid", Job: "web"}},
})

var webhook, ping = channels[0], channels[1]

func due(w *statetest.World, channel alert.Channel) []state.ClaimAlert {
	return channel.Due(health.Assess(w.State, w.Now), w.Alerts(), w.Now)
}

// deliver records all that is due as sent, and returns it as "status topic".
func deliver(w *statetest.World, channel alert.Channel) (told []string) {
	for _, claim := range due(w, channel) {
		w.Do(claim)
		w.Do(state.RecordDelivery(claim.AlertClaimed))
		told = append(told, string(claim.Notice.Status)+" "+string(claim.Notice.Topic))
	}
	return told
}

func TestAProblemIsToldWhenItBeginsDailyAndWhenItEnds(t *testing.T) {
	w := statetest.NewWorld(t)
	job := w.AddJob("web", "")
	assert.Empty(t, deliver(w, webhook))
	w.End(w.Begin(job), events.Failed)
	assert.Equal(t, []string{"firing failure"}, deliver(w, webhook))

	w.Now = w.Now.Add(23 * time.Hour)
	w.End(w.Begin(job), events.Failed)
	assert.Empty(t, deliver(w, webhook))
	w.Now = w.Now.Add(time.Hour)
	assert.Equal(t, []string{"firing failure"}, deliver(w, webhook))

	w.BackUp(job)
	assert.Equal(t, []string{"resolved failure"}, deliver(w, webhook))
	assert.Empty(t, deliver(w, webhook))
	assert.Empty(t, w.Alerts())
}

func TestOnlyOneSchedulerGetsToSend(t *testing.T) {
	w := statetest.NewWorld(t)
	w.End(w.Begin(w.AddJob("web", "")), events.Failed)
	first, second := due(w, webhook), due(w, webhook)
	w.Do(first[0])
	_, err := w.Try(second[0])
	assert.Equal(t, events.CodeInUse, events.CodeOf(err))
	assert.Empty(t, due(w, webhook))
}

func TestANoticeThatDidNotArriveIsSentAgainEvenIfTheProblemEnds(t *testing.T) {
	w := statetest.NewWorld(t)
	job := w.AddJob("web", "")
	w.End(w.Begin(job), events.Failed)
	lost := due(w, webhook)[0]
	w.Do(lost)
	w.BackUp(job)

	w.Now = w.Now.Add(30 * time.Second)
	again := due(w, webhook)
	require.Len(t, again, 1)
	assert.Equal(t, lost.Notice, again[0].Notice)
	w.Do(again[0])
	assert.Equal(t, events.TopicUndelivered, health.Assess(w.State, w.Now).Warnings[0].Topic)

	w.Now = w.Now.Add(59 * time.Second)
	assert.NotContains(t, deliver(w, webhook), "firing failure")
	w.Now = w.Now.Add(time.Second)
	assert.Contains(t, deliver(w, webhook), "firing failure")
	assert.Contains(t, deliver(w, webhook), "resolved failure")
}

func TestAnUnusualSizeIsToldOnceAndNeverResolved(t *testing.T) {
	w := statetest.NewWorld(t)
	job := w.AddJob("web", "")
	for _, bytes := range []int64{1, 1, 1, 1, 1 << 30} {
		w.Commit(w.Begin(job), bytes)
	}
	assert.Equal(t, []string{"noted unusual_size"}, deliver(w, webhook))
	w.Now = w.Now.AddDate(0, 0, 2)
	assert.Empty(t, deliver(w, webhook))
	w.BackUp(job)
	assert.Empty(t, deliver(w, webhook))
}

func TestAPingFollowsEachFreshSuccessOfItsJob(t *testing.T) {
	w := statetest.NewWorld(t)
	job := w.AddJob("web", "")
	w.BackUp(w.AddJob("other", ""))
	w.End(w.Begin(job), events.Failed)
	assert.Empty(t, deliver(w, ping))
	for range 2 {
		w.BackUp(job)
		assert.Equal(t, []string{"noted success"}, deliver(w, ping))
		assert.Empty(t, deliver(w, ping))
	}

	w.BackUp(job)
	w.Do(due(w, ping)[0])
	w.Now = w.Now.Add(2 * time.Hour)
	assert.Empty(t, deliver(w, ping), "a stale success proves nothing")
}
