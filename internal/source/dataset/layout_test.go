package dataset

import (
	"fmt"
	"path"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/synvault/synvault/pkg/events"
)

// planOf returns a plan with one stream for each chain of links.
func planOf(chains ...[]events.Stream) events.Plan {
	var plan events.Plan
	for _, streams := range chains {
		var chain []events.Link
		for _, stream := range streams {
			chain = append(chain, events.Link{RunID: "run", Stream: stream})
		}
		plan.Chains = append(plan.Chains, chain)
		plan.Manifest.Streams = append(plan.Manifest.Streams, streams[len(streams)-1])
	}
	return plan
}

func TestLayoutsAndChainsThatCannotBeRestored(t *testing.T) {
	full, next := events.Stream{GUID: "1"}, events.Stream{GUID: "2", FromGUID: "1"}
	sound := planOf([]events.Stream{full, next}, []events.Stream{{GUID: "3", Role: events.RoleZvol}})
	short := planOf([]events.Stream{full, next})
	short.Chains[0] = short.Chains[0][:1]

	for want, c := range map[string]struct {
		plan    events.Plan
		streams map[int]string
	}{
		"does not follow":       {planOf([]events.Stream{next}), map[int]string{0: ""}},
		"no chain leads":        {short, map[int]string{0: ""}},
		"other flags":           {planOf([]events.Stream{full, {GUID: "2", FromGUID: "1", SendFlags: "-w"}}), map[int]string{0: ""}},
		"has no chain":          {events.Plan{Manifest: sound.Manifest}, map[int]string{0: ""}},
		"has no stream":         {sound, map[int]string{2: ""}},
		"is not a dataset name": {sound, map[int]string{0: "../other"}},
		"would both become":     {sound, map[int]string{0: "a", 1: "a"}},
		"datasets beneath it":   {sound, map[int]string{0: "a/b/c", 1: "a"}},
	} {
		_, err := Layout{Root: "t/new", Streams: c.streams}.members(c.plan)
		assert.ErrorContains(t, err, want)
	}
}

func TestEveryMemberFollowsItsParent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfNDistinct(rapid.StringMatching(`(a|a b|a-|b)(/(a|a b|b)){0,2}|`), 1, 8, rapid.ID).Draw(t, "names")
		layout := Layout{Root: "t/new", Streams: make(map[int]string)}
		var chains [][]events.Stream
		for i, name := range names {
			layout.Streams[i] = name
			chains = append(chains, []events.Stream{{GUID: fmt.Sprint(i), Dataset: path.Join(layout.Root, name)}})
		}
		members, err := layout.members(planOf(chains...))
		require.NoError(t, err)

		made, received := map[string]bool{"t": true}, 0
		for _, member := range members {
			name := layout.Root + member.suffix
			require.True(t, made[path.Dir(name)] && !made[name], name)
			made[name] = true
			if len(member.chain) > 0 {
				require.Equal(t, name, member.stream.Dataset)
				received++
			}
		}
		require.Len(t, names, received)
	})
}
