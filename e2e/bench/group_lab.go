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
	for _, race := range treeRaces() {
		if err := r.run(ctx, race); err != nil {
			return err
		}
	}
	return nil
}

func treeRaces() []race {
	const (
		each    = `for dataset in $(zfs list -Hr -o name tank/tree); do `
		file    = ` >"repo/${dataset//\//-}"; done; sync -f repo`
		sendAll = each + `zfs snapshot "$dataset@new"; zfs send -Lc "$dataset@new"` + file
		change  = `for folder in /tank/tree/*/; do echo "$RANDOM" >>"$folder/log"; done; zpool sync; `

		addTree = `"$SYNVAULT" repo add main "$REPO"; "$SYNVAULT" job add tree zfs:tank/tree --repo main; `
		verify  = `"$SYNVAULT" verify tree; `
		release = `"$SYNVAULT" job release tree; `
		compare = `diff -r /tank/tree /tank/back; zfs destroy -r tank/back`
	)
	backUp := runJob("tree")
	against := func(what string, ours []entrant, loop entrant) race {
		loop.name = "a shell loop"
		return race{title: fmt.Sprintf(what, smallDatasets), ours: ours, goals: []goal{{speed: 1, rivals: []entrant{loop}}}}
	}
	return []race{
		against("Full backup of %d small datasets in the lab",
			entrant{setUp: addTree, after: verify + release}.through(backUp),
			entrant{before: "mkdir repo", timed: sendAll, after: "zfs destroy -r tank/tree@new; " + discard}),
		against("Restore of %d small datasets in the lab",
			entrant{setUp: addTree + backUp.command + "; " + release, after: compare}.through(ways{
				command: `"$SYNVAULT" restore tree --name back`,
				api:     `call /v1/backup/restore --json '{"restore_point_id": "tree", "name": "back"}'` + await,
				console: `call /points/tree/restore -d pool=/tank -d name=back -d confirm=back` + await,
			}),
			entrant{
				setUp: "mkdir repo; " + sendAll + "; zfs destroy -r tank/tree@new", after: compare,
				timed: each + `zfs receive "${dataset/tree/back}" <"repo/${dataset//\//-}"; done`,
			}),
		against("Incremental backup of %d small datasets in the lab, dropping the old snapshots",
			entrant{setUp: addTree + backUp.command, before: change, after: verify}.through(backUp),
			entrant{
				setUp: "mkdir repo; zfs snapshot -r tank/tree@old", before: change, after: "zfs rename -r tank/tree@new @old",
				timed: each + `zfs snapshot "$dataset@new"; zfs send -Lc -i @old "$dataset@new"` + file + "; zfs destroy -r tank/tree@old",
			}),
	}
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
			if err := raceBackup(ctx, r, "the send stream of "+what, stream); err != nil {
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
