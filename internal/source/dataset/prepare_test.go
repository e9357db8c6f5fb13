package dataset

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/zfs"
)

func TestOneSnapshotCannotSpanPools(t *testing.T) {
	_, err := New(zfs.New()).Prepare(t.Context(), events.RunRequested{}, []string{"t/a", "u/b"})
	assert.ErrorContains(t, err, "t/a and u/b are in different pools")
}
