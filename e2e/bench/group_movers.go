package main

import (
	"context"
	"fmt"
)

func init() { groups["movers"] = sharedStream }

// The limit, and not the machine, must set the pace, so -size has no effect.
const (
	sharedInput   size = 256 << 20
	sharedSegment size = 8 << 20
	moverRate     size = 20 << 20
)

// sharedStream measures how one stream spreads over movers.
func sharedStream(ctx context.Context, r *rig) error {
	input, err := r.random(sharedInput)
	if err != nil {
		return err
	}
	return r.run(ctx, race{
		title: fmt.Sprintf("Backup of %s in segments of %s, each mover limited to %s a second", sharedInput, sharedSegment, moverRate),
		input: input,
		ours:  []entrant{withMovers("four movers", 4)},
		goals: []goal{{rivals: []entrant{withMovers("one mover", 1)}, speed: 3.5}},
	})
}

// withMovers runs a server, and movers that join it as processes of their own.
func withMovers(name string, movers int) entrant {
	return entrant{
		name: name,
		setUp: fmt.Sprintf(`
			settings() { printf '[staging]\nlocation = "%%s"\nsegment_size = "%[1]s"\n[bus]\npassword = "%%s"\n%%s\n' "$PWD/staging" "$password" "$1"; }
			password=$(openssl rand -hex 16)
			settings "listen = '$ADDRESS'" >>synvault.toml
			settings "url = 'nats://$ADDRESS'" >mover.toml
			"$SYNVAULT" repo add main "$REPO" --bandwidth '%[2]s'`, sharedSegment, moverRate),
		server: fmt.Sprintf(`
			"$SYNVAULT" serve --json --services catalog,runner --listen 127.0.0.1:0 >ready &
			until [ -s ready ]; do sleep 0.05; done
			for i in $(seq %d); do "$SYNVAULT" serve --json --services mover --state "mover$i" --config mover.toml >>movers & done
			wait`, movers),
		ready: fmt.Sprintf(`[ "$(grep -ci url movers)" = %d ]`, movers),
		timed: `"$SYNVAULT" backup cmd:input --to main`,
		after: `[ "$(find repo -name '*.out' -exec cmp "$INPUT" {} \; -delete -print | wc -l)" = 1 ]`,
	}
}
