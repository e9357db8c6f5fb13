package main

// The scripts that several groups share.
const (
	// discard frees the disk and leaves the next round nothing to deduplicate against.
	discard = `rm -rf repo state key`
	// free does so for synvault, and leaves its job standing.
	free = `find repo/ -path '*/streams/*' -delete`
	// warm puts a repository in the page cache, however it was written.
	warm = `find repo/ -type f -exec cat {} + >/dev/null`
	// cold takes it out, as it is on the day that it is needed.
	cold = `sync; find repo/ -type f -exec dd if={} iflag=nocache count=0 status=none ';'`
	// whole follows a command that must write as much as $INPUT holds.
	whole = ` | wc -c | grep -qx "$(stat -c %s "$INPUT")"`

	resticBackup = `cat "$INPUT" | restic backup --stdin --compression off`
)

// addJob makes a repository of a location and its options, and a job named input in it.
func addJob(repository string) string {
	return `"$SYNVAULT" repo add main ` + repository + `; "$SYNVAULT" job add input cmd:input --repo main; `
}

// backups runs the job that setUp adds, through each interface.
func backups(name, setUp, restoreOptions string) []entrant {
	return entrant{name: name, setUp: setUp, after: proveAndFree(restoreOptions)}.through(runJob("input"))
}

// proveAndFree checks that the newest point restores, and gives its space back.
func proveAndFree(restoreOptions string) string {
	return `"$SYNVAULT" restore input --output - ` + restoreOptions + ` | cmp - "$INPUT"; ` + free
}

// withPoint follows [addJob] for work that reads a point.
func withPoint(name, setUp string) entrant {
	return entrant{name: name, setUp: setUp + runJob("input").command, before: warm}
}

var backupByRestic = entrant{name: "restic", before: "restic init", timed: resticBackup, after: discard}

var backupByRclone = entrant{name: "rclone rcat, sync", before: "mkdir repo", after: discard,
	timed: `cat "$INPUT" | rclone rcat repo/data; sync repo/data repo`}

func backupByBorg(encryption string) entrant {
	return entrant{
		name:   "borg",
		before: "borg init --encryption " + encryption,
		timed:  `cat "$INPUT" | borg create ::bench -`,
		after:  discard,
	}
}
