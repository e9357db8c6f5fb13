package dataset

import (
	"context"
	"errors"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"
)

func itself(name string) string { return name }

func TestTopDownFinishesEachParentFirst(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tree := []string{"root"}
		for i := range rapid.IntRange(0, 30).Draw(t, "datasets") {
			tree = append(tree, rapid.SampledFrom(tree).Draw(t, "parent")+"/"+strings.Repeat("x", i+1))
		}
		var done sync.Map
		done.Store(".", true)
		err := topDown(t.Context(), rapid.Permutation(tree).Draw(t, "order"), itself, func(_ context.Context, name string) error {
			if _, ready := done.Load(path.Dir(name)); !ready {
				return errors.New(name + " came before its parent")
			}
			if _, twice := done.Swap(name, true); twice {
				return errors.New(name + " came twice")
			}
			return nil
		})
		assert.NoError(t, err)
		for _, name := range tree {
			_, visited := done.Load(name)
			assert.True(t, visited, name)
		}
	})
}

func TestTopDownTakesAFewAtOnceAndStopsAtAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tree := strings.Fields("p p/a p/b p/c p/d p/e p/f p/a/x")
		broken := errors.New("broken")
		var begun atomic.Int32
		err := topDown(t.Context(), tree, itself, func(ctx context.Context, name string) error {
			begun.Add(1)
			switch name {
			case "p":
				return nil
			case "p/b":
				time.Sleep(time.Second) // in the bubble, until all others are blocked
				return broken
			}
			<-ctx.Done()
			return ctx.Err()
		})
		assert.ErrorIs(t, err, broken)
		assert.EqualValues(t, 1+atOnce, begun.Load())
	})
}
