package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

// Need skips a test whose program is not installed, except under CI.
func Need(t testing.TB, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") != "true" {
		t.Skipf("%s is not installed; `make test` installs it", program)
	}
}

var fenced = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

// Blocks returns the code blocks in a language on a page of the manual.
func Blocks(t testing.TB, page, language string) (blocks []string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(Checkout(), page))
	require.NoError(t, err)
	for _, match := range fenced.FindAllStringSubmatch(string(text), -1) {
		if match[1] == language {
			blocks = append(blocks, match[2])
		}
	}
	return blocks
}

// Shell starts a bash script, for which `synvault` is the program under test.
func (h *Host) Shell(script string) *Process {
	h.T.Helper()
	bin := h.T.TempDir()
	require.NoError(h.T, os.Symlink(Binary(h.T), filepath.Join(bin, "synvault")))
	return h.StartProgram("bash", "-c", "set -eo pipefail; PATH="+bin+":$PATH\n"+script)
}
