package main

import (
	"context"
	"fmt"
)

func init() {
	groups["restore"] = func(ctx context.Context, r *rig) error {
		const whole = ` | wc -c | grep -qx "$(stat -c %s "$INPUT")"`
		return readBack(ctx, r, "Restore of %s to a pipe, verified", `"$SYNVAULT" restore input --output -`+whole, "restic dump latest stdin"+whole)
	}
	groups["verify"] = func(ctx context.Context, r *rig) error {
		return readBack(ctx, r, "Verification of %s", `"$SYNVAULT" verify input`, "restic check --read-data")
	}
}

func readBack(ctx context.Context, r *rig, title, bySynvault, byRestic string) error {
	input, err := r.random(r.size)
	if err != nil {
		return err
	}
	// Both start with their repository in the page cache, however they wrote it.
	const warm = `find repo -type f -exec cat {} + >/dev/null`
	restic := entrant{name: "restic", setUp: "restic init; " + resticBackup, before: warm, timed: byRestic}
	return r.run(ctx, race{
		title: fmt.Sprintf(title, r.size),
		input: input,
		ours:  entrant{name: "synvault", setUp: synvaultBackup, before: warm, timed: bySynvault},
		goals: []goal{{rivals: []entrant{restic}, speed: 2}},
	})
}
