package zfs

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestBatchNamesEachChosenSnapshotOnceAndNoOther(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		existing := rapid.SliceOfDistinct(rapid.StringMatching(`[tu](/(a|ab|b)){0,3}@[12]`), rapid.ID).Draw(t, "existing")
		chosen := slices.DeleteFunc(slices.Clone(existing), func(string) bool { return rapid.IntRange(0, 3).Draw(t, "skip") == 3 })

		batch := NewBatch(chosen, existing)

		named := slices.Clone(batch.singles)
		for _, tree := range batch.trees {
			root, name, _ := strings.Cut(tree, "@")
			for _, snapshot := range existing {
				if snapshot == tree || (strings.HasPrefix(snapshot, root+"/") && strings.HasSuffix(snapshot, "@"+name)) {
					named = append(named, snapshot)
				}
			}
		}
		require.ElementsMatch(t, chosen, named)
	})
}

func TestBatchOfAWholeTreeIsOneName(t *testing.T) {
	batch := NewBatch([]string{"t/a@1", "t/a/b@1", "t/a/b/c@1"}, []string{"t@1", "t/a/b@2"})
	assert.Equal(t, [][]string{{"zfs", "destroy", "-r", "t/a@1"}}, batch.commands(1, "destroy"))
}
