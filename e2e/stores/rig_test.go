package stores

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/e2e/s3test"
	"github.com/synvault/synvault/internal/app"
)

// host backs up its file "data" as cmd:db.
type host struct {
	*harness.Host
	// written is what each point should hold.
	written map[string][]byte
}

func newHost(t *testing.T, config ...string) host {
	h := host{harness.New(t, append([]string{harness.SmallSegments}, config...)...), map[string][]byte{}}
	h.Env = s3test.Env()
	h.Source("db", "cat data")
	return h
}

// withJob adds the repository "main" and the job "db".
func (h host) withJob(location string, options ...string) host {
	h.T.Helper()
	h.Run(append([]string{"repo", "add", "main", location}, options...)...)
	h.Run("job", "add", "db", "cmd:db", "--repo", "main")
	return h
}

// backUp makes a point of new random bytes.
func (h host) backUp(size int) app.Task {
	h.T.Helper()
	data := h.RandomFile("data", size)
	run := h.JSON[app.Task]("job", "run", "db")
	h.written[string(run.ID)] = data
	return run
}

// requireRestores checks that exactly the points that were made are listed, and
// that each gives its bytes back.
func (h host) requireRestores(options ...string) {
	h.T.Helper()
	points := h.Points()
	require.Len(h.T, points, len(h.written))
	for _, point := range points {
		output := filepath.Join(h.T.TempDir(), "restored")
		h.Run(append([]string{"restore", string(point.ID), "--output", output}, options...)...)
		got, err := os.ReadFile(output)
		require.NoError(h.T, err)
		require.True(h.T, bytes.Equal(h.written[string(point.ID)], got), "point %s", point.ID)
	}
}

func (h host) repository(name string) app.Repository {
	h.T.Helper()
	for _, repository := range h.JSON[[]app.Repository]("repo", "list") {
		if repository.Name == name {
			return repository
		}
	}
	require.FailNow(h.T, "no repository "+name)
	return app.Repository{}
}

func (h host) statuses() (statuses []string) {
	h.T.Helper()
	for _, point := range h.Points() {
		statuses = append(statuses, point.Status)
	}
	return statuses
}

// eachBackEnd gives test a location, and the folder in which its files show.
func eachBackEnd(t *testing.T, test func(t *testing.T, location, folder string)) {
	t.Run("directory", func(t *testing.T) {
		t.Parallel()
		folder := t.TempDir()
		test(t, folder, folder)
	})
	t.Run("s3", func(t *testing.T) {
		t.Parallel()
		server := startStrict(t)
		bucket := server.Bucket(t) + "/site one"
		test(t, server.Location(bucket), filepath.Join(server.Dir, bucket))
	})
}

// contents maps each file beneath a folder to its bytes.
func contents(t *testing.T, folder string) map[string]string {
	all := map[string]string{}
	for _, file := range harness.Files(t, folder) {
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
			data, err := os.ReadFile(file)
			require.NoError(t, err)
			all[file] = string(data)
		}
	}
	return all
}
