package throttle_test

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/synvault/synvault/internal/objectstore"
	"github.com/synvault/synvault/internal/objectstore/directory"
	"github.com/synvault/synvault/internal/objectstore/storetest"
	"github.com/synvault/synvault/internal/objectstore/throttle"
)

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) objectstore.Store {
		return new(throttle.Limits).Apply(directory.NewScratch(t.TempDir(), 0), "fast", 10<<30)
	})
}

func TestAllWorkOnOneNameSharesItsLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var limits throttle.Limits
		plain, data := directory.NewScratch(t.TempDir(), 0), storetest.Random(100_000)
		storetest.Put(t, plain, "old", data)
		open := func(name string) objectstore.Store { return limits.Apply(plain, name, 10_000) }

		start := time.Now()
		var work sync.WaitGroup
		work.Go(func() { storetest.Get(t, open("nas"), "old") })
		work.Go(func() { storetest.Put(t, open("nas"), "whole", data) })
		work.Go(func() { storetest.Upload(t, open("nas"), "parts", storetest.Parts(data)...) })
		work.Go(func() { storetest.Get(t, open("other"), "old") })
		work.Wait()
		assert.InDelta(t, 30, time.Since(start).Seconds(), 0.1)
	})
}
