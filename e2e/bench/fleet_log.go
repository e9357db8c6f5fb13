package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/google/uuid"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/synvault/synvault/internal/bus"
	"github.com/synvault/synvault/internal/state/statetest"
	"github.com/synvault/synvault/pkg/events"
)

// nights is how many points each job of a made-up fleet has.
const nights = 100

// withLog opens the log in a state directory, on a server that syncs nothing.
func withLog(state string, use func(jetstream.JetStream) error) error {
	options := &server.Options{JetStream: true, StoreDir: filepath.Join(state, "log"), DontListen: true, NoSigs: true}
	if err := options.ProcessConfigString(bus.Accounts("bench", `"bench"`, nil)); err != nil {
		return err
	}
	embedded, err := server.NewServer(options)
	if err != nil {
		return err
	}
	embedded.Start()
	defer embedded.WaitForShutdown()
	defer embedded.Shutdown()
	conn, err := nats.Connect("", nats.InProcessServer(embedded), nats.UserInfo("bench", "bench"))
	if err != nil {
		return err
	}
	defer conn.Close()
	js, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	return use(js)
}

// writeFleetLog writes the log of jobs that ran each night until now. Every
// event comes from the real rules.
func writeFleetLog(ctx context.Context, js jetstream.JetStream, jobs int) (count int, err error) {
	if _, err := js.CreateStream(ctx, jetstream.StreamConfig{Name: bus.LogStream, Subjects: events.Subjects()}); err != nil {
		return 0, err
	}
	drain := func(world *statetest.World) {
		for _, event := range world.Log {
			event.ID = uuid.NewString()
			body, failure := json.Marshal(event)
			if failure == nil {
				_, failure = js.PublishAsync(event.Subject(), body, jetstream.WithMsgID(event.ID), jetstream.WithStallWait(time.Minute))
			}
			count, err = count+1, errors.Join(err, failure)
		}
		world.Log = nil
	}

	// A world for each job keeps their rows few, and all worlds start alike.
	drain(statetest.NewWorld(fatal{}))
	worlds, ids := make([]*statetest.World, jobs), make([]events.JobID, jobs)
	for i := range worlds {
		worlds[i] = statetest.NewWorld(fatal{})
		worlds[i].Log, worlds[i].Now = nil, time.Now().AddDate(0, 0, -nights).Add(time.Duration(i-jobs)*time.Second)
		ids[i] = worlds[i].AddJob(fmt.Sprintf("data-%04d", i), fmt.Sprintf("%d %d * * *", i%60, i/60%24))
	}
	for range nights {
		for i, world := range worlds {
			world.Now = world.Now.AddDate(0, 0, 1)
			world.BackUp(ids[i])
			drain(world)
		}
	}
	<-js.PublishAsyncComplete()
	return count, err
}

// fatal is a test for which any failure is a bug in the benchmark.
type fatal struct{}

func (fatal) Errorf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
func (fatal) FailNow()                          {}
func (fatal) Helper()                           {}

// readLog reads every event of a state directory's log, and does nothing with it.
func readLog(ctx context.Context, state string) error {
	return withLog(state, func(js jetstream.JetStream) error {
		consumer, err := js.OrderedConsumer(ctx, bus.LogStream, jetstream.OrderedConsumerConfig{})
		if err != nil {
			return err
		}
		left := consumer.CachedInfo().NumPending
		messages, err := consumer.Messages()
		if err != nil {
			return err
		}
		defer messages.Stop()
		for ; left > 0 && err == nil; left-- {
			_, err = messages.Next()
		}
		return err
	})
}
