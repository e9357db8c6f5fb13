package vm

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/pkg/events"
)

func TestARestoredFileIsNeverALinkOrASpecialFile(t *testing.T) {
	restored, original := t.TempDir(), t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(original, "a.img"), nil, 0o600))
	require.NoError(t, os.Symlink(original, filepath.Join(restored, "folder")))
	for _, name := range []string{"a.img", "missing.img"} {
		require.NoError(t, os.Symlink(filepath.Join(original, name), filepath.Join(restored, name)))
	}
	require.NoError(t, syscall.Mkfifo(filepath.Join(restored, "special"), 0o600))
	for file := range strings.FieldsSeq("a.img missing.img folder/a.img folder/missing.img special") {
		_, err := fileIn(restored, file)
		assert.Equal(t, events.CodeDamaged, events.CodeOf(err), file)
	}
}
