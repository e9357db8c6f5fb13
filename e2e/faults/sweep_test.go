package faults

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/e2e/s3test"
	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/pkg/events"
)

// The S3 client does not repeat a request after this answer or that of
// [s3test.Deny], so each reaches synvault as a failed call.
var failBefore = s3test.Refuse(http.StatusBadRequest, "InvalidRequest")

func failAfter(w http.ResponseWriter, r *http.Request, server http.Handler) {
	server.ServeHTTP(httptest.NewRecorder(), r)
	failBefore(w, r, server)
}

// sweep is a server whose staging and two repositories are buckets.
type sweep struct {
	*harness.Host
	client                *api.Client
	s3                    *s3test.Server
	staging, main, second string

	cases int
	// job is the present case's own, and held says what each of its runs read.
	job  string
	held map[events.TaskID]content
	// unsure are the runs whose commit failed, and whose streams therefore stay.
	unsure []events.TaskID
}

func newSweep(t *testing.T) *sweep {
	s := &sweep{s3: s3test.Start(t), held: map[events.TaskID]content{}}
	s.staging, s.main, s.second = s.s3.Bucket(t), s.s3.Bucket(t), s.s3.Bucket(t)
	s.Host = harness.New(t, fmt.Sprintf("%s\nlocation = %q", harness.SmallSegments, s.s3.Location(s.staging)))
	s.Env, s.Program = s3test.Env(), harness.PlainBinary(t)
	s.Source("data", "cat data")
	s.client = s.Serve("--services", "catalog,runner,restorer,mover").Client
	s.Run("repo", "add", "main", s.s3.Location(s.main))
	s.Run("repo", "add", "second", s.s3.Location(s.second))
	return s
}

func (s *sweep) newJob(copyTo string) {
	s.cases++
	s.job = fmt.Sprint("job", s.cases)
	call(s.T, s.client, api.CreateJob, app.CreateJobInput{Body: app.JobSettings{
		Name: &s.job, Source: new("cmd:data"), RepositoryID: new("main"), Copy: &app.Copy{RepositoryID: copyTo},
	}})
}

func (s *sweep) run(size int) app.Task {
	data := content{seed: uint64(len(s.held)), size: size}
	require.NoError(s.T, data.write(s.Path("data")))
	run := settled(s.T, s.client, startRun(s.T, s.client, s.job))
	s.held[run.ID] = data
	if run.Error != nil && strings.HasPrefix(run.Error.Message, "commit: ") {
		s.unsure = append(s.unsure, run.ID)
	}
	return run
}

func (s *sweep) latest(kind events.TaskKind) app.Task {
	awaitIdle(s.T, s.client)
	return call(s.T, s.client, api.ListTasks, app.TaskFilter{Job: s.job, Kind: "backup." + string(kind)}).Items[0]
}

// check holds the guarantees against whatever a case has left.
func (s *sweep) check(fault string) {
	for _, point := range listPoints(s.T, s.client, s.job) {
		requireRestores(s.T, s.client, point, s.held[point.ID])
	}
	points := listPoints(s.T, s.client, "")
	strays := slices.Concat(
		bucketStrays(s.Host, s.s3, s.main, storedIn("main", points)),
		bucketStrays(s.Host, s.s3, s.second, storedIn("second", points)),
	)
	require.Empty(s.T, slices.DeleteFunc(strays, func(stray string) bool {
		return slices.ContainsFunc(s.unsure, func(run events.TaskID) bool { return strings.Contains(stray, string(run)+"/streams/") })
	}), fault)
}

// An operation prepares a case, calls arm, and returns how its work went. The
// calls are counted from the first that is for the given bucket, or for any.
type operation func(s *sweep, arm func(bucket string)) error

// failNth fails one call of an operation, and returns it. That is "" if the
// operation makes fewer.
func (s *sweep) failNth(n int, fault s3test.Fault, work operation) (failed string, outcome error) {
	var mu sync.Mutex
	calls := 0
	outcome = work(s, func(bucket string) {
		s.s3.Inject(s3test.When(func(r *http.Request) bool {
			mu.Lock()
			defer mu.Unlock()
			if calls > 0 || strings.HasPrefix(r.URL.Path, "/"+bucket) {
				if calls++; calls == n {
					failed = r.Method + " " + r.URL.RequestURI()
					return true
				}
			}
			return false
		}, fault))
	})
	awaitIdle(s.T, s.client)
	s.s3.Mend()
	mu.Lock()
	defer mu.Unlock()
	return failed, outcome
}

func TestEveryStoreCallMayFail(t *testing.T) {
	const small = 1000
	backup := func(size int) operation {
		return func(s *sweep, arm func(string)) error {
			s.newJob("")
			arm("")
			run := s.run(size)
			require.Equal(s.T, run.State == events.Completed, len(listPoints(s.T, s.client, s.job)) == 1)
			return run.Failure()
		}
	}
	for name, work := range map[string]operation{
		"backup": backup(harness.Segment + small),
		"prune": func(s *sweep, arm func(string)) error {
			s.newJob("")
			require.NoError(s.T, s.run(small).Failure())
			newest := s.run(small)
			arm("")
			call(s.T, s.client, api.Prune, app.PruneInput{ID: s.job})
			prune, left := s.latest(events.TaskPrune), listPoints(s.T, s.client, s.job)
			require.Equal(s.T, newest.ID, left[len(left)-1].ID)
			require.True(s.T, prune.Failure() != nil || len(left) == 1)
			return prune.Failure()
		},
		"copy": func(s *sweep, arm func(string)) error {
			s.newJob("second")
			arm(s.second)
			require.NoError(s.T, s.run(small).Failure())
			copied := s.latest(events.TaskCopy)
			require.True(s.T, copied.Failure() != nil || len(listPoints(s.T, s.client, s.job)[0].Copies) == 1)
			if copied.Failure() != nil {
				// It may have got as far as its manifest, which must then be a whole point's.
				call(s.T, s.client, api.ScanRepository, app.Ref{ID: "second"})
			}
			return copied.Failure()
		},
		"restore": func(s *sweep, arm func(string)) error {
			s.newJob("")
			run := s.run(small)
			arm("")
			data, err := download(s.T.Context(), s.client, run.ID, "")
			require.True(s.T, err != nil || s.held[run.ID].is(data))
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSweep(t)
			for mode, fault := range map[string]s3test.Fault{"before": failBefore, "after": failAfter, "denied": s3test.Deny} {
				s.sweep(mode, fault, work)
			}
		})
	}
}

func (s *sweep) sweep(mode string, fault s3test.Fault, work operation) {
	for n, failures := 1, 0; ; n++ {
		failed, outcome := s.failNth(n, fault, work)
		what := fmt.Sprintf("call %d, %s, failed %s: %v", n, failed, mode, outcome)
		// Before any restore, whose own clean-up would hide it.
		require.Empty(s.T, bucketStrays(s.Host, s.s3, s.staging, nil), what)
		s.check(what)

		// While bytes move, an outage only pauses them.
		moving := strings.Contains(failed, s.staging) || strings.Contains(failed, s.main) && strings.Contains(failed, "upload")
		if failed == "" || moving && mode != "denied" && !strings.Contains(failed, "prefix=") {
			require.NoError(s.T, outcome, what)
		}
		if outcome != nil {
			failures++
		}
		if failed == "" {
			s.T.Logf("%s: %d calls, of which %d ended the task", mode, n-1, failures)
			require.Positive(s.T, failures, "no fault had any effect")
			return
		}
	}
}
