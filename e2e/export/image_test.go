package export

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"github.com/synvault/synvault/e2e/harness"
)

func sum[Bytes string | []byte](data Bytes) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(data)))
}

// export runs the command into a new file, and returns the file's path.
func export(h *harness.Host, args ...string) string {
	h.T.Helper()
	path := filepath.Join(h.T.TempDir(), "disk.raw")
	h.Run(append([]string{"export", "--output", path}, args...)...)
	return path
}
