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

// readBack returns a group that reads one backup back, of -size and of 1 KiB.
func readBack(title, byRestic string, by ways) func(context.Context, *rig) error {
	restic := entrant{name: "restic", setUp: "restic init; " + resticBackup, before: warm, timed: byRestic}
	return func(ctx context.Context, r *rig) error {
		for _, n := range []size{r.size, 1 << 10} {
			input, err := r.random(n)
			if err == nil {
				err = r.run(ctx, race{
					title: fmt.Sprintf(title, n),
					input: input,
					ours:  withPoint("", addJob(`"$REPO"`)).through(by),
					goals: []goal{{rivals: []entrant{restic}, speed: 2}},
				})
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
}
