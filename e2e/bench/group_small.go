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
	goals := []goal{{rivals: []entrant{restic}, speed: 5}}
	ours := entrant{name: "synvault", setUp: synvaultBackup, timed: synvaultBackup}
	if err := r.run(ctx, race{title: "Backup of 1 KiB without a server", input: input, ours: ours, goals: goals}); err != nil {
		return err
	}
	ours.name = "synvault (memory is the client's)"
	ours.server, ours.ready = synvaultServe, synvaultReady
	return r.run(ctx, race{title: "Backup of 1 KiB with a server", input: input, ours: ours, goals: goals})
}
