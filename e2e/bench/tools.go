package main

// The scripts that several groups share.
const (
	// discard frees the disk and leaves the next round nothing to deduplicate against.
	discard = `rm -rf repo state key`
	// warm puts a repository in the page cache, however it was written.
	warm = `find repo/ -type f -exec cat {} + >/dev/null`
	// whole follows a command that must write as much as $INPUT holds.
	whole = ` | wc -c | grep -qx "$(stat -c %s "$INPUT")"`

	synvaultBackup = `"$SYNVAULT" backup cmd:input --to "$REPO"`
	resticBackup   = `cat "$INPUT" | restic backup --stdin --compression off`
)

// backupBySynvault backs up into a new repository with the given options, and
// afterwards proves that the point restores.
func backupBySynvault(options, restoreOptions string) entrant {
	return entrant{
		name:   noServer,
		before: `"$SYNVAULT" repo add bench "$REPO" ` + options,
		timed:  synvaultBackup,
		after:  `"$SYNVAULT" restore input --output - ` + restoreOptions + ` | cmp - "$INPUT"; ` + discard,
	}
}

var backupByRestic = entrant{name: "restic", before: "restic init", timed: resticBackup, after: discard}

func backupByBorg(encryption string) entrant {
	return entrant{
		name:   "borg",
		before: "borg init --encryption " + encryption,
		timed:  `cat "$INPUT" | borg create ::bench -`,
		after:  discard,
	}
}
