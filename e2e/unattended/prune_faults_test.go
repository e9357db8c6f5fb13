package unattended

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/e2e/s3test"
	"github.com/synvault/synvault/internal/app"
)

// bucketRig is a host with a bucket, whose every request a test can get at.
type bucketRig struct {
	*harness.Host
	s3               *s3test.Server
	bucket, location string
}

func newBucketRig(t *testing.T) bucketRig {
	r := bucketRig{Host: newHost(t), s3: s3test.Start(t)}
	r.Env, r.bucket = s3test.Env(), r.s3.Bucket(t)
	r.location = r.s3.Location(r.bucket)
	return r
}

func (r bucketRig) root() string { return filepath.Join(r.s3.Dir, r.bucket) }

// objects returns the paths of the files that match a pattern in any run's folder.
func (r bucketRig) objects(pattern string) []string {
	found, err := filepath.Glob(filepath.Join(r.root(), "synvirt", "v1", "*", "*", pattern))
	require.NoError(r.T, err)
	return found
}

func deletes(r *http.Request) bool {
	return r.Method == http.MethodDelete || r.URL.Query().Has("delete")
}

func onStream(method string) func(*http.Request) bool {
	return func(r *http.Request) bool { return r.Method == method && strings.Contains(r.URL.Path, "/streams/") }
}

// The steps are: while planning, with the plan recorded and nothing deleted,
// and then after each deletion.
func TestAMoverKilledAtEachStepOfAPrune(t *testing.T) {
	r := newBucketRig(t)
	backUp(r.Host, r.location)
	keepOne(r.Host)
	for step := int32(-1); ; step++ {
		r.Run("job", "run", "db")
		newest, data := backUp(r.Host, r.location)

		var deleted atomic.Int32
		var reached atomic.Bool
		r.s3.Inject(func(w http.ResponseWriter, request *http.Request, server http.Handler) {
			switch {
			case step < 0 && strings.HasSuffix(request.URL.Path, "manifest.json"), step == 0 && deletes(request):
			case deletes(request) && deleted.Add(1) == step:
				server.ServeHTTP(httptest.NewRecorder(), request)
			default:
				server.ServeHTTP(w, request)
				return
			}
			reached.Store(true)
			s3test.Hang(w, request, server)
		})
		prune := r.Start("prune", "db")
		harness.Wait(t, fmt.Sprint("step ", step), func() bool { return reached.Load() || prune.Exited() })
		prune.Kill()
		r.s3.Mend()

		for _, manifest := range r.objects("manifest.json") {
			assert.NotEmpty(t, harness.Files(t, filepath.Join(filepath.Dir(manifest), "streams")), "step %d left a manifest without data", step)
		}
		// Whatever is listed while deleting is still impossible must verify.
		r.s3.Inject(s3test.When(deletes, s3test.Deny))
		r.Run("verify")
		r.s3.Mend()

		r.Run("prune", "db")
		require.Equal(t, []string{newest}, listed(r.Host), "step %d", step)
		assert.Equal(t, data, r.Run("restore", newest, "--output", "-"))
		assert.Len(t, r.objects("manifest.json"), 1)
		assert.Len(t, r.objects("streams/*"), 1)
		if !reached.Load() {
			require.GreaterOrEqual(t, step, int32(5), "two points have two manifests and two streams to delete")
			return
		}
	}
}

func TestAPruneBreaksNoRestoreBackupOrCopy(t *testing.T) {
	r := newBucketRig(t)
	r.Serve()
	old, data := backUp(r.Host, r.location)
	backUp(r.Host, r.location)
	keepOne(r.Host)

	gate := r.s3.Hold(t, onStream(http.MethodGet))
	restore := r.Start("restore", old, "--output", "-")
	gate.Await(1)
	assert.Contains(t, r.Run("prune", "db"), "being restored")
	gate.Open()
	assert.Equal(t, data, restore.Succeed())

	gate = r.s3.Hold(t, onStream(http.MethodPut))
	backup := r.Start("job", "run", "db")
	gate.Await(1)
	r.Run("prune", "db")
	gate.Open()
	backup.Succeed()
	assert.NotContains(t, listed(r.Host), old)

	r.Run("repo", "add", "second", "second")
	r.Run("job", "edit", "db", "--copy-to", "second")
	gate = r.s3.Hold(t, onStream(http.MethodGet))
	backup = r.Start("job", "run", "db")
	gate.Await(1)
	tasks := func() []app.Task { return r.JSON[[]app.Task]("tasks") }
	before, prune := len(tasks()), r.Start("prune", "db")
	harness.Wait(t, "the prune's request", func() bool { return len(tasks()) > before })
	gate.Open()
	backup.Succeed()
	prune.Succeed()
	for _, task := range tasks() {
		assert.Nil(t, task.Error, task.Kind)
	}
	assert.Len(t, r.Points("--repo", "second"), 3)
	r.Run("verify")
}

func TestARepositoryThatTakesNoMoreBytesIsPruned(t *testing.T) {
	r := newBucketRig(t)
	backUp(r.Host, r.location)
	newest, _ := backUp(r.Host, r.location)
	keepOne(r.Host)
	r.s3.Inject(s3test.When(func(r *http.Request) bool { return r.Method == http.MethodPut }, s3test.Refuse(http.StatusInsufficientStorage, "QuotaExceeded")))
	assert.Contains(t, r.Fail("job", "run", "db"), "full")
	r.Run("prune", "db")
	assert.Equal(t, []string{newest}, listed(r.Host))
	assert.Len(t, r.objects("streams/*"), 1)
}

func TestALockThatTheLogNeverHeardOfIsSkippedWithAWarning(t *testing.T) {
	r := newBucketRig(t)
	r.bucket = r.s3.LockedBucket(t, 0)
	r.Serve()
	locked, _ := backUp(r.Host, r.s3.Location(r.bucket))
	backUp(r.Host, r.s3.Location(r.bucket))
	newest, _ := backUp(r.Host, r.s3.Location(r.bucket))
	keepOne(r.Host)
	_, err := r.s3.Client.PutObjectRetention(t.Context(), &s3.PutObjectRetentionInput{
		Bucket: &r.bucket, Key: &r.Points()[0].ManifestPath,
		Retention: &types.ObjectLockRetention{Mode: types.ObjectLockRetentionModeCompliance, RetainUntilDate: new(time.Now().Add(time.Hour))},
	})
	require.NoError(t, err)

	result := r.Try("prune", "db")
	assert.Zero(t, result.Status)
	assert.Contains(t, result.Stderr, "Object Lock keeps 1 point")
	assert.Equal(t, []string{locked, newest}, listed(r.Host))
}
