package objectstore

import (
	"fmt"
	"io/fs"
	"strings"
)

// PartSuffix ends the name of a file that is still being written. No key ends so.
const PartSuffix = ".part"

// CheckKey refuses a key or folder that does not name one place beneath a root.
func CheckKey(key string) error {
	if !fs.ValidPath(key) || key == "." || strings.ContainsRune(key, 0) || strings.HasSuffix(key, PartSuffix) {
		return fmt.Errorf("%q is not a name inside the store: %w", key, ErrDenied)
	}
	return nil
}

// Oldest is the [Ref.Version] of whatever was first stored under a key.
const Oldest = "(oldest)"

// CreateLimit is the most that every store takes in one call of Create.
const CreateLimit = 32 << 30
