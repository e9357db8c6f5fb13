package events_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/synvault/synvault/pkg/events"
)

func TestASourceIsReadBackAsWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := events.Source{
			Kind: rapid.SampledFrom([]events.SourceKind{events.SourceVM, events.SourceZFS, events.SourceCluster, events.SourceCommand}).Draw(t, "kind"),
			Name: rapid.StringN(1, 20, -1).Draw(t, "name"),
			Host: events.Host(rapid.StringMatching(`[a-z][a-z0-9-]{0,8}`).Draw(t, "host")),
		}
		got, err := events.ParseSource(want.String() + "@" + string(want.Host))
		require.NoError(t, err)
		require.Equal(t, want, got)
	})
	for _, text := range []string{"", "tank/data", "zfs:", "disk:a", "vm:@kvm1", "vm:web@", "vm:web@a.b", "vm:web@*"} {
		_, err := events.ParseSource(text)
		assert.Equal(t, events.CodeInvalid, events.CodeOf(err), text)
	}
}
