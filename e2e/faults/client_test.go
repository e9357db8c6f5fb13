package faults

import (
	"context"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/e2e/s3test"
	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/pkg/events"
)

// call performs an operation that must succeed.
func call[In, Out any](t testing.TB, client *api.Client, operation api.Operation[In, Out], in In) Out {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
	defer cancel()
	out, err := operation.Call(ctx, client, in)
	require.NoError(t, err)
	return out
}

func startRun(t testing.TB, client *api.Client, job string) app.Task {
	t.Helper()
	return call(t, client, api.RunJob, app.RunJobInput{ID: job})
}

// settled returns a task once it has ended and been cleaned up.
func settled(t testing.TB, client *api.Client, task app.Task) app.Task {
	t.Helper()
	harness.Wait(t, task.Kind+" "+string(task.ID)+" to settle", func() bool {
		task = call(t, client, api.GetTask, app.TaskQuery{ID: string(task.ID), WaitMillis: 1000})
		return task.Settled
	})
	return task
}

func backUp(t testing.TB, client *api.Client, job string) events.TaskID {
	t.Helper()
	run := settled(t, client, startRun(t, client, job))
	require.NoError(t, run.Failure())
	return run.ID
}

func awaitIdle(t testing.TB, client *api.Client) {
	t.Helper()
	harness.Wait(t, "every task to settle", func() bool {
		open := call(t, client, api.ListTasks, app.TaskFilter{Open: true}).Items
		for _, task := range open {
			settled(t, client, task)
		}
		return len(open) == 0
	})
}

func listPoints(t testing.TB, client *api.Client, job string) []app.RestorePoint {
	t.Helper()
	filter := app.PointFilter{Job: job}
	points, err := api.All(t.Context(), client, api.ListPoints, &filter, &filter.Paging)
	require.NoError(t, err)
	return points
}

func replicas(point app.RestorePoint) []app.Replica { return append(point.Copies, point.Replica) }

func download(ctx context.Context, client *api.Client, point events.TaskID, repository string) (data []byte, err error) {
	_, err = api.Download.Call(ctx, client, app.Selection{Point: string(point), Repository: repository}, func(_ events.TaskID, body io.Reader) error {
		data, err = io.ReadAll(body)
		return err
	})
	return data, err
}

// requireRestores reads a point from each repository that lists it. It must be
// one of the given contents.
func requireRestores(t testing.TB, client *api.Client, point app.RestorePoint, oneOf ...content) {
	t.Helper()
	for _, replica := range replicas(point) {
		require.NotEqual(t, "damaged", replica.Status, replica.Problem)
		data, err := download(t.Context(), client, point.ID, replica.Repository)
		require.NoError(t, err, "point %s in %s", point.ID, replica.Repository)
		require.True(t, slices.ContainsFunc(oneOf, func(c content) bool { return c.is(data) }),
			"point %s in %s gave %d other bytes", point.ID, replica.Repository, len(data))
	}
}

// storedIn returns the points that a repository is said to hold.
func storedIn(repository string, points []app.RestorePoint) []app.RestorePoint {
	return slices.DeleteFunc(slices.Clone(points), func(point app.RestorePoint) bool {
		return !slices.ContainsFunc(replicas(point), func(r app.Replica) bool { return r.Repository == repository })
	})
}

// bucketStrays lists a bucket's open uploads, and its objects that belong to
// none of the points.
func bucketStrays(h *harness.Host, s3 *s3test.Server, bucket string, points []app.RestorePoint) []string {
	strays := slices.DeleteFunc(h.Strays(s3.Dir+"/"+bucket, points), func(path string) bool {
		info, err := os.Stat(path)
		return strings.Contains(path, "/.sgwtmp/") || err == nil && info.IsDir() // the server's own
	})
	return append(strays, s3.OpenUploads(h.T, bucket)...)
}
