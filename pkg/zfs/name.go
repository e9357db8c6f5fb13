package zfs

import (
	"regexp"
	"strings"

	"github.com/synvault/synvault/pkg/events"
)

const (
	// Prefix starts the name of every snapshot and bookmark that synvault makes.
	Prefix = "synvirt-backup-"
	// HoldTag is the tag of synvault's holds.
	HoldTag = "synvirt-backup"
	// PropertyPrefix starts the user properties that synvault keeps for itself.
	PropertyPrefix = "synvirt:"

	backupsName = "Backups"
	stagingName = "synvirt-restore"
	nameLimit   = 255
)

var (
	// A pool starts with a letter, so no name can be taken for an option.
	datasetName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_.: -]*(/[A-Za-z0-9_.: -]+)*$`)
	dotsOnly    = regexp.MustCompile(`/\.\.?(/|$)`)
	// No comma and no percent sign: each would name further snapshots.
	ownName = regexp.MustCompile(`^` + Prefix + `[A-Za-z0-9_-]+$`)
)

// CheckName fails unless name can be that of a filesystem or zvol.
func CheckName(name string) error {
	if !isDataset(name) {
		return events.Errorf(events.CodeInvalid,
			"%q is not a dataset name: write POOL/NAME in at most %d letters, digits, spaces and _ - . :", name, nameLimit)
	}
	return nil
}

// Pool returns the pool of a dataset, snapshot or bookmark.
func Pool(name string) string {
	pool, _, _ := strings.Cut(DatasetOf(name), "/")
	return pool
}

// DatasetOf returns the dataset of a snapshot or bookmark.
func DatasetOf(name string) string {
	if i := strings.IndexAny(name, "@#"); i >= 0 {
		return name[:i]
	}
	return name
}

// Within reports whether the dataset name is root or lies beneath it.
func Within(name, root string) bool {
	return name == root || strings.HasPrefix(name, root+"/")
}

// Reserved reports whether a dataset is in one of the two trees that synvault
// keeps for itself in each pool.
func Reserved(name string) bool {
	return Within(name, BackupsOf(Pool(name))) || Within(name, stagingOf(Pool(name)))
}

// BackupsOf returns the dataset that holds a pool's repositories.
func BackupsOf(pool string) string { return pool + "/" + backupsName }

// DevicePath returns the link to a zvol's device. udev spells a space as a plus.
func DevicePath(zvol string) string { return "/dev/zvol/" + strings.ReplaceAll(zvol, " ", "+") }

// IsOwn reports whether a snapshot or bookmark is named as synvault's are.
func IsOwn(name string) bool { return isOwn(name, "@") || isOwn(name, "#") }

func stagingOf(pool string) string { return pool + "/" + stagingName }

func isDataset(name string) bool {
	return len(name) <= nameLimit && datasetName.MatchString(name) && !dotsOnly.MatchString(name)
}

func isOwn(name, separator string) bool {
	dataset, short, _ := strings.Cut(name, separator)
	return isDataset(dataset) && ownName.MatchString(short)
}

// isStaged reports whether name is within <pool>/synvirt-restore/<id>.
func isStaged(name string) bool {
	elements := strings.Split(name, "/")
	return isDataset(name) && len(elements) >= 3 && elements[1] == stagingName && events.IsToken(elements[2])
}
