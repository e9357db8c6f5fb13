package main

import (
	"context"
	"fmt"
)

func init() {
	groups["backup"] = plainBackup
	groups["encrypted"] = encryptedBackup
	groups["compressed"] = compressedBackup
}

func plainBackup(ctx context.Context, r *rig) error {
	input, err := r.random(r.size)
	if err != nil {
		return err
	}
	return raceBackup(ctx, r, r.size.String()+" of random bytes", input, append([]entrant{backupBySynvault("", "")}, backupsByServer...)...)
}

func raceBackup(ctx context.Context, r *rig, what, input string, ours ...entrant) error {
	rclone := entrant{name: "rclone rcat, sync", before: "mkdir repo", after: discard,
		timed: `cat "$INPUT" | rclone rcat repo/data; sync repo/data repo`}
	tee := entrant{name: "tee | openssl dgst, sync", before: "mkdir repo", after: discard,
		timed: `cat "$INPUT" | tee repo/data | openssl dgst -sha256; sync repo/data repo`}
	hash := entrant{name: "openssl dgst alone", timed: `openssl dgst -sha256 "$INPUT"`}
	return r.run(ctx, race{
		title: fmt.Sprintf("Backup of %s to a directory", what),
		input: input,
		ours:  ours,
		goals: []goal{
			{rivals: []entrant{backupByRestic, backupByBorg("none"), rclone}, speed: 5},
			{rivals: []entrant{tee}, speed: 2},
			{rivals: []entrant{hash}, speed: 0.85},
		},
	})
}

func encryptedBackup(ctx context.Context, r *rig) error {
	input, err := r.random(r.size)
	if err != nil {
		return err
	}
	return r.run(ctx, race{
		title: fmt.Sprintf("Encrypted backup of %s of random bytes", r.size),
		input: input,
		ours:  []entrant{backupBySynvault("--key-out key", "--identity key")},
		goals: []goal{{rivals: []entrant{backupByRestic, backupByBorg("repokey")}, speed: 3.5}},
	})
}

func compressedBackup(ctx context.Context, r *rig) error {
	input, err := r.compressible(r.size)
	if err != nil {
		return err
	}
	restic := backupByRestic
	restic.timed = `cat "$INPUT" | restic backup --stdin`
	return r.run(ctx, race{
		title: fmt.Sprintf("Compressed and encrypted backup of %s of SQL text", r.size),
		input: input,
		ours:  []entrant{backupBySynvault("--compress --key-out key", "--identity key")},
		goals: []goal{{rivals: []entrant{restic}, speed: 2, size: 1.1}},
	})
}
