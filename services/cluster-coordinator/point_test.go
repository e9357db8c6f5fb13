package coordinator

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/pkg/events"
)

func TestAReportForTheLogIsBounded(t *testing.T) {
	report := events.ClusterReport{
		PointerConflicts: slices.Repeat([]events.PointerConflict{{Name: "paid", LoserKeys: []int64{1}}}, 100_000)}
	encoded, err := json.Marshal(abridged(report))
	require.NoError(t, err)
	assert.Less(t, len(encoded), 1<<20)
	assert.Contains(t, string(encoded), "97500 more conflicts")
}
