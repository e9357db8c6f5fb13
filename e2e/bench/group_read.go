package main

import (
	"context"
	"fmt"
)

func init() {
	groups["restore"] = func(ctx context.Context, r *rig) error {
		return readBack(ctx, r, "Restore of %s to a pipe, verified", readers{
			restic:  resticRestore,
			command: synvaultRestore,
			api:     `call /v1/backup/download --json '{"restore_point_id": "input"}'` + whole,
			console: `call /points/input/download -X POST` + whole,
		})
	}
	groups["verify"] = func(ctx context.Context, r *rig) error {
		return readBack(ctx, r, "Verification of %s", readers{
			restic:  "restic check --read-data",
			command: `"$SYNVAULT" verify input`,
			api:     `call /v1/backup/verify --json '{"restore_point_id": "input"}'` + await,
			console: `call /points/input/verify -X POST` + await,
		})
	}
}

const (
	synvaultRestore = `"$SYNVAULT" restore input --output -` + whole
	resticRestore   = "restic dump latest stdin" + whole
)

// readers are the scripts that read one backup back.
type readers struct{ restic, command, api, console string }

func readBack(ctx context.Context, r *rig, title string, by readers) error {
	input, err := r.random(r.size)
	if err != nil {
		return err
	}
	restic := entrant{name: "restic", setUp: "restic init; " + resticBackup, before: warm, timed: by.restic}
	return r.run(ctx, race{
		title: fmt.Sprintf(title, r.size),
		input: input,
		ours: []entrant{
			{name: noServer, setUp: synvaultBackup, before: warm, timed: by.command},
			served(viaServer, warm, by.command, ""),
			served(viaAPI, warm, by.api, ""),
			served(viaConsole, warm, by.console, ""),
		},
		goals: []goal{{rivals: []entrant{restic}, speed: 2}},
	})
}
