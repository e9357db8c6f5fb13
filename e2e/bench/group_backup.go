package main

import (
	"context"
	"fmt"
)

func init() {
	groups["backup"] = plainBackup
	groups["encrypted"] = encryptedBackup
	groups["compressed"] = compressedBackup
	groups["copy"] = copiedBackup
}

// diskAlone writes the input from huge pages, with no hash, no pipe and one sync.
var diskAlone = goal{rivals: []entrant{{name: "dd to the disk alone", before: "mkdir repo", after: discard,
	timed: `GLIBC_TUNABLES=glibc.malloc.hugetlb=1 dd if="$INPUT" of=repo/data bs=16M oflag=direct conv=fsync`}}}

func plainBackup(ctx context.Context, r *rig) error {
	input, err := r.random(r.size)
	if err != nil {
		return err
	}
	return raceBackup(ctx, r, r.size.String()+" of random bytes", input)
}

func raceBackup(ctx context.Context, r *rig, what, input string) error {
	tee := entrant{name: "tee | openssl dgst, sync", before: "mkdir repo", after: discard,
		timed: `cat "$INPUT" | tee repo/data | openssl dgst -sha256; sync repo/data repo`}
	hash := entrant{name: "openssl dgst alone", timed: `openssl dgst -sha256 "$INPUT"`}
	return r.run(ctx, race{
		title: fmt.Sprintf("Backup of %s to a directory", what),
		input: input,
		ours:  backups("", addJob(`"$REPO"`), ""),
		goals: []goal{
			{rivals: []entrant{backupByRestic, backupByBorg("none"), backupByRclone}, speed: 5},
			{rivals: []entrant{tee}, speed: 2},
			{rivals: []entrant{hash}, speed: 0.85},
			diskAlone,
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
		ours:  backups("", addJob(`"$REPO" --key-out key`), "--identity key"),
		goals: []goal{{rivals: []entrant{backupByRestic, backupByBorg("repokey")}, speed: 3.5}, diskAlone},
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
		ours:  backups("", addJob(`"$REPO" --compress --key-out key`), "--identity key"),
		goals: []goal{{rivals: []entrant{restic}, speed: 2, size: 1.1}},
	})
}

// copiedBackup has each tool read its second copy back, as synvault does before it lists one.
func copiedBackup(ctx context.Context, r *rig) error {
	input, err := r.random(r.size / 2)
	if err != nil {
		return err
	}
	restic, rclone := backupByRestic, backupByRclone
	const second = `; export RESTIC_FROM_PASSWORD=$RESTIC_PASSWORD RESTIC_REPOSITORY=repo/second; `
	restic.before += second + `restic init`
	restic.timed += second + `restic copy --from-repo repo --compression off; restic check --read-data`
	rclone.timed += `; rclone copyto repo/data repo/second; sync repo/second repo`
	setUp := `mkdir repo; ` + addJob(`"$REPO/first"`) + `"$SYNVAULT" repo add second "$REPO/second"; "$SYNVAULT" job edit input --copy-to second`
	// The command waits for the copy by itself.
	const copied = `; call '/v1/backup/tasks?kind=backup.copy&limit=1'` + await
	run := runJob("input")
	run.api, run.console = run.api+copied, run.console+copied
	return r.run(ctx, race{
		title: fmt.Sprintf("Backup of %s of random bytes with a second copy", r.size/2),
		input: input,
		ours:  entrant{setUp: setUp, after: proveAndFree("--repo second")}.through(run),
		goals: []goal{{rivals: []entrant{restic, rclone}, speed: 2}},
	})
}
