package main

import (
	"context"
	"fmt"
)

func init() {
	groups["restore"] = readBack("Restore of %s to a pipe, verified", resticRestore, restoreToPipe)
	groups["verify"] = readBack("Verification of %s", "restic check --read-data", ways{
		command: `"$SYNVAULT" verify input`,
		api:     `call /v1/backup/verify --json '{"restore_point_id": "input"}'` + await,
		console: `call /points/input/verify -X POST` + await,
	})
}

const resticRestore = "restic dump latest stdin" + whole

var restoreToPipe = ways{
	command: `"$SYNVAULT" restore input --output -` + whole,
	api:     `call /v1/backup/download --json '{"restore_point_id": "input"}'` + whole,
	console: `call /points/input/download -X POST` + whole,
}

// readBack returns a group that reads one backup back: of -size from the disk and
// from the page cache, and of 1 KiB.
func readBack(title, byRestic string, by ways) func(context.Context, *rig) error {
	return func(ctx context.Context, r *rig) error {
		for _, work := range []struct {
			n            size
			from, before string
		}{{r.size, "the disk", cold}, {r.size, "the page cache", warm}, {1 << 10, "the page cache", warm}} {
			input, err := r.random(work.n)
			if err != nil {
				return err
			}
			ours := withPoint("", addJob(`"$REPO"`))
			ours.before = work.before
			restic := entrant{name: "restic", setUp: "restic init; " + resticBackup, before: work.before, timed: byRestic}
			err = r.run(ctx, race{
				title: fmt.Sprintf(title, work.n) + ", from " + work.from,
				input: input,
				ours:  ours.through(by),
				goals: []goal{{rivals: []entrant{restic}, speed: 2}},
			})
			if err != nil {
				return err
			}
		}
		return nil
	}
}
