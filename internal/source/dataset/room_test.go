package dataset

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/synvault/synvault/pkg/zfs"
)

func TestThickZvolsShareTheFreeSpace(t *testing.T) {
	thick := func(name string) zfs.Dataset {
		return zfs.Dataset{Name: name, Reservation: 100, Written: 60, Unspent: 40, Available: 140}
	}
	sparse := zfs.Dataset{Name: "t/sparse", Written: 1000, Available: 100}
	assert.NoError(t, checkReservations([]zfs.Dataset{thick("t/a"), sparse}, nil))
	assert.ErrorContains(t, checkReservations([]zfs.Dataset{thick("t/a"), thick("t/b")}, nil), "t/a and t/b needs 120 B and 100 B is free")
}
