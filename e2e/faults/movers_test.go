package faults

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/e2e/s3test"
	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/pkg/events"
)

// office is a small fleet with one job, "data", that backs up to S3.
type office struct {
	*fleet
	host   *member
	client *api.Client
	data   content
}

func newOffice(t *testing.T, movers, size int, settings string) *office {
	o := &office{fleet: newFleet(t, 1, settings), data: content{seed: 1, size: size}}
	o.host = o.add("host", "catalog,runner,restorer")
	o.host.Source("data", "until [ -e data ]; do sleep 0.05; done; echo >>reads; exec cat data")
	for i := range movers {
		o.add(fmt.Sprint("mover", i+1), "mover")
	}
	o.start()
	o.client = o.host.client()
	o.host.Run("repo", "add", "s3", o.s3.Location(o.bucket))
	o.host.Run("job", "add", "data", "cmd:data", "--repo", "s3")
	return o
}

// release lets the source be read.
func (o *office) release() { require.NoError(o.t, o.data.write(o.host.Path("data"))) }

// endOf returns a run's failure, without waiting for a mover to clean up.
func (o *office) endOf(run app.Task) error {
	harness.Wait(o.t, "the run to end", func() bool {
		run = call(o.t, o.client, api.GetTask, app.TaskQuery{ID: string(run.ID), WaitMillis: 100})
		return !run.State.Active()
	})
	return run.Failure()
}

// requireGood requires that a run completes from one reading of its source.
func (o *office) requireGood(run app.Task) {
	o.t.Helper()
	require.NoError(o.t, settled(o.t, o.client, run).Failure())
	points := listPoints(o.t, o.client, "")
	reads, err := os.ReadFile(o.host.Path("reads"))
	require.NoError(o.t, err)
	require.Len(o.t, reads, len(points))
	require.Empty(o.t, bucketStrays(o.host.Host, o.s3, o.bucket, points))
	requireRestores(o.t, o.client, points[len(points)-1], o.data)
}

func senders(requests []*http.Request) (names []string) {
	for _, request := range requests {
		names = append(names, sender(request))
	}
	return names
}

func TestMoversShareAStreamThatOutlivesOneOfThem(t *testing.T) {
	t.Parallel()
	const segments, lanes = 7, 4
	o := newOffice(t, 4, segments*harness.Segment, "[limits]\nsilence = \"6s\"")
	parts, run := o.s3.Hold(t, s3test.IsPart), startRun(t, o.client, "data")
	queues := o.stream("SYNVAULT_SEGMENTS")
	harness.Wait(t, "every mover to ask for segments", func() bool {
		queue, err := queues.Consumer(t.Context(), "run-"+string(run.RepositoryID))
		return err == nil && queue.CachedInfo().NumWaiting == 4*lanes
	})
	o.release()
	require.ElementsMatch(t, []string{"mover1", "mover2", "mover3", "mover4"}, senders(parts.Await(4)))

	// This one has both a segment and the run itself.
	o.holder(run.ID).process.Kill()
	parts.Open()
	o.requireGood(run)
}

func TestAMoverGivenUpForDeadHasNoSayWhenItWakes(t *testing.T) {
	t.Parallel()
	o := newOffice(t, 2, 1000, "[limits]\nsilence = \"3s\"")
	o.release()
	// Both movers hang in the commit. Then the first is refused, which would fail the run.
	var first atomic.Pointer[string]
	arrived, refuse, accept := make(chan struct{}, 2), make(chan struct{}), make(chan struct{})
	wait := func(signal <-chan struct{}) {
		select {
		case <-signal:
		case <-t.Context().Done():
		}
	}
	o.s3.Inject(s3test.When(s3test.IsCommit, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		isFirst := first.CompareAndSwap(nil, new(sender(r)))
		arrived <- struct{}{}
		if isFirst {
			wait(refuse)
			s3test.Deny(w, r, server)
		} else {
			wait(accept)
			server.ServeHTTP(w, r)
		}
	}))
	run := startRun(t, o.client, "data")
	<-arrived
	sleeper := o.holder(run.ID)
	sleeper.link.Cut()
	<-arrived
	close(refuse)
	harness.Wait(t, "the first mover to fail", func() bool { return strings.Contains(sleeper.process.Stderr(), "run failed") })
	sleeper.link.Mend()

	// Once it has done another task, it has had its chance to speak.
	o.host.Run("repo", "add", "disk", sleeper.Path("disk"), "--host", sleeper.name)
	close(accept)
	o.requireGood(run)
}

func TestARestoreDoesNotWaitBehindABackupsSegments(t *testing.T) {
	t.Parallel()
	o := newOffice(t, 1, 5*harness.Segment, "window = 5")
	o.release()
	point := backUp(t, o.client, "data")

	parts, run := o.s3.Hold(t, s3test.IsPart), startRun(t, o.client, "data")
	parts.Await(4)
	data, err := download(t.Context(), o.client, point, "")
	require.NoError(t, err)
	require.True(t, o.data.is(data))
	require.Equal(t, events.Running, call(t, o.client, api.GetTask, app.TaskQuery{ID: string(run.ID)}).State)
	parts.Open()
	o.requireGood(run)
}

func TestADrainedMoverTakesNoTaskAndNoSegment(t *testing.T) {
	t.Parallel()
	o := newOffice(t, 2, 2*harness.Segment, "[limits]\nsilence = \"3s\"")
	o.release()
	o.host.Run("host", "drain", "mover1")
	all := o.s3.Hold(t, func(*http.Request) bool { return true })
	all.Open()
	o.requireGood(startRun(t, o.client, "data"))
	require.Equal(t, []string{"mover2"}, slices.Compact(senders(all.Requests())))

	o.host.Run("host", "drain", "mover2")
	require.ErrorContains(t, o.endOf(startRun(t, o.client, "data")), "drained")
}

func TestAStoreThatKeepsFailingEndsTheRunAndIsNamed(t *testing.T) {
	t.Parallel()
	o := newOffice(t, 1, 1000, "[limits]\nstall = \"4s\"")
	o.release()
	o.s3.Inject(s3test.When(s3test.IsPart, failBefore))
	run := settled(t, o.client, startRun(t, o.client, "data"))
	require.Equal(t, events.CodeStalled, events.CodeOf(run.Failure()))
	require.ErrorContains(t, run.Failure(), "refused by the test")
	require.Empty(t, bucketStrays(o.host.Host, o.s3, o.bucket, nil))
	require.Empty(t, harness.Files(t, o.staging))
}

func TestARunOutlivesARestartOfTheOnlyNATSServer(t *testing.T) {
	t.Parallel()
	o := newOffice(t, 1, 2*harness.Segment, "[limits]\nsilence = \"6s\"")
	o.release()
	parts, run := o.s3.Hold(t, s3test.IsPart), startRun(t, o.client, "data")
	parts.Await(1)
	o.nats.Servers[0].Kill()
	parts.Open()
	o.nats.Servers[0].Start()
	o.requireGood(run)

	// The catalog hears heartbeats again, and so their absence too.
	o.members[1].process.Signal(syscall.SIGSTOP)
	require.ErrorContains(t, o.endOf(startRun(t, o.client, "data")), "no mover is running")
}
