package events_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/pkg/events"
)

func TestEveryKindSurvivesItsEnvelope(t *testing.T) {
	for _, kind := range events.Kinds() {
		sent := events.Event{ID: "id", Time: time.Unix(1e9, 0).UTC(), Host: "kvm1", Owner: "job", Payload: events.Blank(kind)}
		body, err := json.Marshal(sent)
		require.NoError(t, err)
		assert.Contains(t, string(body), `"specversion":"1.0"`)
		var got events.Event
		require.NoError(t, json.Unmarshal(body, &got))
		assert.Equal(t, sent, got)
		assert.Regexp(t, `^[a-z]+\.[a-z]+\.kvm1\.job$`, got.Subject())
	}
}

func TestAnEventThatCannotBeReadIsNotGuessedAt(t *testing.T) {
	var event events.Event
	assert.ErrorIs(t, json.Unmarshal([]byte(`{"type":"synvault.job.created.v2","subject":"job","data":{}}`), &event), events.ErrUnknown)
	assert.Equal(t, events.Event{Owner: "job"}, event)
	assert.ErrorContains(t, json.Unmarshal([]byte(`{"type":"synvault.run.failed.v1","data":{"task":"run","state":"cancelled"}}`), &event), "run.cancelled")
}
