package diskspace_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/synvault/synvault/internal/diskspace"
)

func TestRequire(t *testing.T) {
	assert.NoError(t, diskspace.Require(t.TempDir(), 1))
	assert.ErrorContains(t, diskspace.Require(t.TempDir(), 1<<62), "make room")
}
