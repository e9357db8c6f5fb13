package coordinator

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/bus"
	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/internal/partition"
	pt "github.com/synvault/synvault/internal/partition/partitiontest"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

const addRow = "INSERT INTO t (s) VALUES ('later')"

// world is a cluster named orders, a log, and a coordinator behind a server.
type world struct {
	t         *testing.T
	databases []pt.Database
	section   config.Cluster
	dir       string
	log       *bus.Log
	lives     int64

	coordinator *Coordinator
	server      *httptest.Server
	end         context.CancelFunc

	mu sync.Mutex
	// onLoad and onFetch run before a load and after a fetch, and may fail them.
	onLoad, onFetch func(id int) error
	dead            bool
}

func newWorld(t *testing.T, start pt.Kind, count int, edits ...func(*config.Cluster)) *world {
	w := &world{t: t, dir: t.TempDir(), log: startLog(t)}
	hooks := filepath.Join(w.dir, "hooks")
	w.section.Stop = []string{"sh", "-c", `echo stop $SYNVAULT_CLUSTER >> "$0"`, hooks}
	w.section.Start = []string{"sh", "-c", `echo start >> "$0"`, hooks}
	for range count {
		db := start(t)
		w.databases, w.section.Partitions = append(w.databases, db), append(w.section.Partitions, db.Nodes)
	}
	for _, edit := range edits {
		edit(&w.section)
	}
	w.restart("first")
	return w
}

func zenBPM(c *config.Cluster) { c.Profile = config.ProfileZenBPM }

func startLog(t *testing.T) *bus.Log {
	dir := t.TempDir()
	b, err := bus.Open(config.Default().Bus, filepath.Join(dir, "log"), slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(b.Close)
	log, err := b.OpenLog(t.Context(), filepath.Join(dir, "catalog"))
	require.NoError(t, err)
	var following sync.WaitGroup
	following.Go(func() { _ = log.Follow(t.Context()) })
	t.Cleanup(func() {
		following.Wait()
		assert.NoError(t, log.Close())
	})
	return log
}

// restart starts a new life of the coordinator of a node.
func (w *world) restart(node string) {
	life, end := context.WithCancel(w.t.Context())
	w.lives++
	c, err := Start(life, Options{
		Clusters: map[string]config.Cluster{"orders": w.section}, Dir: filepath.Join(w.dir, node),
		Log: w.log, Worker: events.Worker{Host: events.Host(node), Node: node, Born: w.lives}, Logger: slog.New(slog.DiscardHandler),
		Dead: func(events.Worker) bool { return locked(w, func() bool { return w.dead }) },
	})
	require.NoError(w.t, err)
	c.quiet = 0
	c.clusters["orders"].patience = pt.Patience
	c.clusters["orders"].connect = func(id int, nodes []config.Node, options partition.Options) (partition.Partition, error) {
		p, err := partition.Open(id, nodes, options)
		return watched{p, id, w}, err
	}
	server := httptest.NewUnstartedServer(c.Handler())
	server.Config.Protocols = new(http.Protocols)
	server.Config.Protocols.SetHTTP1(true)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	w.t.Cleanup(func() {
		server.Close()
		spools, _ := os.ReadDir(c.spools())
		assert.Empty(w.t, spools, "no spool is left behind")
	})
	w.coordinator, w.server, w.end = c, server, end
}

func locked[T any](w *world, read func() T) T {
	w.mu.Lock()
	defer w.mu.Unlock()
	return read()
}

func (w *world) set(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

// watched is a real partition that tells the test of its loads and fetches.
type watched struct {
	partition.Partition
	id int
	w  *world
}

func (p watched) Load(ctx context.Context, path string) error {
	assert.True(p.w.t, p.w.flag().Restoring, "a load without the flag")
	if hook := locked(p.w, func() func(int) error { return p.w.onLoad }); hook != nil {
		if err := hook(p.id); err != nil {
			return err
		}
	}
	return p.Partition.Load(ctx, path)
}

func (p watched) Fetch(ctx context.Context, path string) (time.Time, error) {
	at, err := p.Partition.Fetch(ctx, path)
	if hook := locked(p.w, func() func(int) error { return p.w.onFetch }); hook != nil && err == nil {
		err = hook(p.id)
	}
	return at, err
}

// at makes a hook that acts on one partition.
func at(partition int, act func() error) func(int) error {
	return func(id int) error {
		if id == partition {
			return act()
		}
		return nil
	}
}

func (w *world) flag() state.ClusterFlag {
	return w.log.Read(func(s state.State) state.ClusterFlag { return s.ClusterFlag("orders") })
}

// hooks returns the hooks that have run since the last call.
func (w *world) hooks() string {
	path := filepath.Join(w.dir, "hooks")
	ran, _ := os.ReadFile(path)
	require.NoError(w.t, os.RemoveAll(path))
	return strings.Join(strings.Fields(string(ran)), " ")
}

func (w *world) everywhere(script string) {
	for _, db := range w.databases {
		db.Must(w.t, script)
	}
}

// column runs a query on each partition.
func (w *world) column(query string) (all [][]string) {
	for i, db := range w.databases {
		p, err := partition.Open(i+1, db.Nodes, partition.Options{Patience: pt.Patience})
		require.NoError(w.t, err)
		values, err := p.Column(w.t.Context(), query)
		require.NoError(w.t, err)
		require.NoError(w.t, p.Close())
		all = append(all, values)
	}
	return all
}

// rows returns the number of rows in each partition's table t, such as "5 5 7".
func (w *world) rows() string {
	return strings.NewReplacer("[", "", "]", "").Replace(fmt.Sprint(w.column("SELECT CAST(count(*) AS TEXT) FROM t")))
}

type problem struct {
	Code    events.Code
	Message string
}

type head struct {
	StatusCode int
	Header     http.Header
}

func (w *world) send(method, target string, body []byte) (head, []byte) {
	request, err := http.NewRequestWithContext(w.t.Context(), method, w.server.URL+target, bytes.NewReader(body))
	require.NoError(w.t, err)
	response, err := w.server.Client().Do(request)
	require.NoError(w.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(w.t, err)
	return head{response.StatusCode, response.Header}, answer
}

func (w *world) backup() []byte {
	w.t.Helper()
	response, archive := w.send(http.MethodGet, "/v1/cluster/backup", nil)
	require.Equal(w.t, http.StatusOK, response.StatusCode, "%.300s", archive)
	return archive
}

func (w *world) restore(query string, archive []byte) (report events.ClusterReport) {
	w.t.Helper()
	response, answer := w.send(http.MethodPost, "/v1/cluster/restore?"+query, archive)
	require.Equal(w.t, http.StatusOK, response.StatusCode, "%s", answer)
	require.NoError(w.t, json.Unmarshal(answer, &report))
	return report
}

// fails makes a request that must fail, and returns the error.
func (w *world) fails(status int, request string, body []byte) problem {
	w.t.Helper()
	method, target, _ := strings.Cut(request, " ")
	response, answer := w.send(method, "/v1/cluster/"+target, body)
	require.Equal(w.t, status, response.StatusCode, "%.300s", answer)
	var failure problem
	require.NoError(w.t, json.Unmarshal(answer, &failure))
	return failure
}

// refused makes a restore that must be refused, and returns the reason.
func (w *world) refused(query string, archive []byte) string {
	w.t.Helper()
	failure := w.fails(http.StatusConflict, "POST restore?"+query, archive)
	assert.Equal(w.t, events.Code("RESTORE_FAILED"), failure.Code)
	return failure.Message
}

func standIn(t testing.TB) pt.Database { return pt.Over(pt.NewStandIn(t), config.ProtocolHTTP) }
