package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/synvault/synvault/e2e/harness"
)

const smallDatasets = 100

func init() {
	groups["datasets"] = manyDatasets
	groups["disk"] = recordedDisk
}

// inLab reports whether this program is running in the lab's guest.
func inLab() bool { return harness.Exists("/lab-init") }

// lab runs a script in the lab, in the rig's folder, which also holds this program and synvault.
func (r *rig) lab(ctx context.Context, script string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, "bash", "-ec", `cp "$1" bench; cp "$2" synvault; exec "$3" bash -euo pipefail -c "$4"`,
		"bash", self, r.synvault, filepath.Join(harness.Checkout(), "e2e", "lab", "run"), script)
	cmd.Dir, cmd.Stdout, cmd.Stderr = r.dir, r.out, os.Stderr
	return cmd.Run()
}

// manyDatasets measures what each dataset of a tree costs, whatever it holds.
func manyDatasets(ctx context.Context, r *rig) error {
	if !inLab() {
		return r.lab(ctx, fmt.Sprintf(`cp bench synvault /tmp; zpool create tank /dev/vdb; mkfs.ext4 -q /dev/vdc; mount /dev/vdc /mnt
			zfs create tank/tree
			for i in $(seq %d); do zfs create tank/tree/$i; head -c 64K /dev/urandom >/tank/tree/$i/data; done
			/tmp/bench -synvault /tmp/synvault -dir /mnt -groups datasets -rounds %d`, smallDatasets-1, r.rounds))
	}
	const (
		each   = `for dataset in $(zfs list -Hr -o name tank/tree); do `
		file   = ` >"repo/${dataset//\//-}"; done; sync -f repo`
		change = `for folder in /tank/tree/*/; do echo "$RANDOM" >>"$folder/log"; done; zpool sync; `
		backup = `"$SYNVAULT" backup zfs:tank/tree --to "$REPO"`
	)
	err := r.run(ctx, race{
		title: fmt.Sprintf("Full backup of %d small datasets in the lab", smallDatasets),
		ours:  []entrant{{name: noServer, timed: backup, after: `"$SYNVAULT" verify; "$SYNVAULT" job delete tank-tree; ` + discard}},
		goals: []goal{{speed: 1, rivals: []entrant{{
			name: "a shell loop", before: "mkdir repo", after: "zfs destroy -r tank/tree@new; " + discard,
			timed: each + `zfs snapshot "$dataset@new"; zfs send -Lc "$dataset@new"` + file,
		}}}},
	})
	if err != nil {
		return err
	}
	return r.run(ctx, race{
		title: fmt.Sprintf("Incremental backup of %d small datasets in the lab, dropping the old snapshots", smallDatasets),
		ours:  []entrant{{name: noServer, setUp: backup, before: change, timed: backup, after: `"$SYNVAULT" verify tank-tree`}},
		goals: []goal{{speed: 1, rivals: []entrant{{
			name: "a shell loop", setUp: "mkdir repo; zfs snapshot -r tank/tree@old", before: change, after: "zfs rename -r tank/tree@new @old",
			timed: each + `zfs snapshot "$dataset@new"; zfs send -Lc -i @old "$dataset@new"` + file + "; zfs destroy -r tank/tree@old",
		}}}},
	})
}

// recordedDisk races on a real send stream: that of a zvol which holds the
// start of the lab's own system disk.
func recordedDisk(ctx context.Context, r *rig) error {
	for _, compression := range []string{"lz4", "zstd"} {
		err := r.lab(ctx, fmt.Sprintf(`zpool create -o ashift=12 tank /dev/vdb; zfs create -sV %[1]d -o compression=%[2]s tank/web; udevadm settle
			head -c %[1]d /dev/vda | tee disk-%[2]s | dd of=/dev/zvol/tank/web bs=1M iflag=fullblock conv=sparse,fsync status=none
			zfs snapshot tank/web@now; zfs send -Lc tank/web@now >stream-%[2]s`, uint64(r.size/2>>20<<20), compression))
		if err != nil {
			return err
		}
		disk, stream := filepath.Join(r.dir, "disk-"+compression), filepath.Join(r.dir, "stream-"+compression)
		what := fmt.Sprintf("a Debian disk of %s in %s blocks", r.size/2, compression)
		if compression == "lz4" {
			if err := raceBackup(ctx, r, "the send stream of "+what, stream, backupBySynvault("", "")); err != nil {
				return err
			}
		}
		sent, err := os.Open(stream)
		if err != nil {
			return err
		}
		defer sent.Close()
		if err := raceExport(ctx, r, what, disk, sent); err != nil {
			return err
		}
	}
	return nil
}
