package main

import "context"

func init() { groups["small"] = smallBackup }

// smallBackup measures what a command costs before and after its bytes.
func smallBackup(ctx context.Context, r *rig) error {
	input, err := r.random(1 << 10)
	if err != nil {
		return err
	}
	restic := entrant{name: "restic", setUp: "restic init; " + resticBackup, timed: resticBackup}
	return r.run(ctx, race{
		title: "Backup of 1 KiB",
		input: input,
		ours:  backups("", addJob(`"$REPO"`), ""),
		goals: []goal{{rivals: []entrant{restic}, speed: 5}},
	})
}
