package coordinator

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/internal/partition"
	pt "github.com/synvault/synvault/internal/partition/partitiontest"
	"github.com/synvault/synvault/internal/reconcile"
	"github.com/synvault/synvault/internal/reconcile/sample"
	"github.com/synvault/synvault/pkg/events"
)

func TestTheBundleHasItsDocumentedForm(t *testing.T) {
	t.Parallel()
	w := newWorld(t, pt.File, 2)
	w.databases[0].Must(t, migrations)
	// Neither fetch returns until both have been made.
	var fetching sync.WaitGroup
	fetching.Add(2)
	w.set(func() {
		w.onFetch = func(int) error {
			fetching.Done()
			fetching.Wait()
			return nil
		}
	})
	response, archive := w.send(http.MethodGet, "/v1/cluster/backup?cluster=orders", nil)
	assert.Equal(t, "application/x-tar", response.Header.Get("Content-Type"))
	assert.Regexp(t, `^attachment; filename="orders-\d{8}T\d{6}Z.tar"$`, response.Header.Get("Content-Disposition"))

	entries := unpack(t, archive)
	require.Len(t, entries, 3)
	assert.Equal(t, "partition-1.db.gz partition-2.db.gz manifest.json", fmt.Sprint(entries[0].name, " ", entries[1].name, " ", entries[2].name))
	timeless := regexp.MustCompile(`AtMillis": \d{13}`).ReplaceAllString(string(entries[2].body), `AtMillis": 0`)
	assert.JSONEq(t, fmt.Sprintf(`{"formatVersion": 1, "zenbpmVersion": "synvault", "createdAtMillis": 0, "partitionCount": 2, "partitions": {
		"1": {"snapshotAtMillis": 0, "sizeBytes": %d, "sha256": "%x", "schemaVersion": "3_c.up.sql", "migrations": ["1_a.up.sql", "3_c.up.sql"]},
		"2": {"snapshotAtMillis": 0, "sizeBytes": %d, "sha256": "%x", "schemaVersion": ""}}}`,
		len(entries[0].body), sha256.Sum256(entries[0].body), len(entries[1].body), sha256.Sum256(entries[1].body)), timeless)

	_, report := w.send(http.MethodPost, "/v1/cluster/restore?dry_run=true&force=true", bundleOf(t, migrations, migrations))
	assert.JSONEq(t, `{"startedAtMillis": 0, "finishedAtMillis": 0, "dryRun": true, "pointersRebuilt": 0, "pointerConflicts": [], "definitionsSynced": [],
		"partitions": [{"partitionId": 1, "loadMillis": 0}, {"partitionId": 2, "loadMillis": 0}]}`,
		regexp.MustCompile(`\d{13}`).ReplaceAllString(string(report), "0"))
}

func TestABackupStartsOnlyIfEveryPartitionHasALeader(t *testing.T) {
	t.Parallel()
	w := newWorld(t, standIn, 2)
	w.coordinator.clusters["orders"].patience = time.Millisecond
	w.databases[1].Rqlite.(*pt.StandIn).Elect(pt.Nobody)
	w.set(func() { w.onFetch = func(int) error { return assert.AnError } })
	assert.Contains(t, w.fails(http.StatusServiceUnavailable, "GET backup", nil).Message, "partition 2: no leader")
	assert.Contains(t, w.refused("force=true", bundleOf(t, pt.Rows(1), pt.Rows(1))), "partition 2: no leader")
}

func TestABackupOfADamagedPartitionFails(t *testing.T) {
	t.Parallel()
	path := pt.Image(t, pt.Rows(100))
	image := pt.Read(t, path)
	clear(image[len(image)-4096:])
	require.NoError(t, os.WriteFile(path, image, 0o600))
	w := newWorld(t, pt.File, 1, func(c *config.Cluster) { c.Partitions[0] = []config.Node{pt.FileNode(path)} })
	assert.Contains(t, w.fails(http.StatusBadGateway, "GET backup", nil).Message, "damaged")
}

func TestABackupThatARestoreOverlappedFails(t *testing.T) {
	t.Parallel()
	w := newWorld(t, pt.File, 1)
	archive := bundleOf(t, pt.Rows(1))
	w.set(func() {
		w.onFetch = func(int) error {
			_, err := w.coordinator.restore(t.Context(), request{}, fromBundle(bytes.NewReader(archive)))
			return err
		}
	})
	assert.Contains(t, w.fails(http.StatusConflict, "GET backup", nil).Message, "being restored")
}

func TestABackupThatCouldNotBeRestoredWarns(t *testing.T) {
	t.Parallel()
	w := newWorld(t, pt.File, 1, func(c *config.Cluster) { c.MaxImageSize = 4096 })
	w.everywhere(pt.Rows(5))
	response, _ := w.send(http.MethodGet, "/v1/cluster/backup", nil)
	assert.Contains(t, response.Header.Get(events.WarningHeader), "too large")
}

func TestHTTPSNodesAreCheckedAgainstTheCAFile(t *testing.T) {
	t.Parallel()
	server := httptest.NewTLSServer(pt.NewStandIn(t).Handler(1))
	defer server.Close()
	authority := filepath.Join(t.TempDir(), "ca.pem")
	w := newWorld(t, standIn, 1, func(c *config.Cluster) {
		node := url.URL{Scheme: "https", User: url.UserPassword(pt.User, pt.Password), Host: server.Listener.Addr().String()}
		c.Partitions[0], c.CAFile = []config.Node{config.Node(node.String())}, authority
	})
	assert.Contains(t, w.fails(http.StatusBadRequest, "GET backup", nil).Message, "ca_file")
	require.NoError(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	assert.Len(t, unpack(t, w.backup()), 2)
}

// spoiling damages the spool of partition 2 once the first bytes are sent.
type spoiling struct {
	http.ResponseWriter
	spools string
}

func (s spoiling) Write(p []byte) (int, error) {
	files, _ := filepath.Glob(filepath.Join(s.spools, "*", "2.db.gz"))
	if err := os.Truncate(files[0], 10); err != nil {
		return 0, err
	}
	defer s.ResponseWriter.(http.Flusher).Flush()
	return s.ResponseWriter.Write(p)
}

func TestALateFailureBreaksTheConnection(t *testing.T) {
	t.Parallel()
	w := newWorld(t, pt.File, 2)
	server := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, r *http.Request) {
		w.coordinator.Handler().ServeHTTP(spoiling{response, w.coordinator.spools()}, r)
	}))
	defer server.Close()
	reply, err := pt.Send(http.MethodGet, server.URL+"/v1/cluster/backup", nil)
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	assert.Contains(t, reply.Body, "partition-1.db.gz")
	assert.NotContains(t, reply.Body, "manifest.json")
}

// engine works as ZenBPM does, with no transaction that spans partitions.
type engine struct {
	*world
	mu    sync.Mutex
	steps int
}

func (e *engine) step() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.steps++
	n, count := e.steps, len(e.databases)
	var failures []error
	for i, db := range e.databases {
		failures = append(failures, db.Exec(sample.Process(sample.Key(0, n), "order", n)+sample.Decisions(sample.Key(0, n), sample.Key(i+1, n), "rules")))
	}
	subscription := func(n int) sample.Subscription {
		return sample.Subscription{Key: sample.Key(n%count+1, n), Definition: sample.Key(0, n), CreatedAt: int64(n), Name: "paid", CorrelationKey: fmt.Sprint("žák-", n*n)}
	}
	s := subscription(n)
	failures = append(failures, e.databases[reconcile.Home(s.Name, s.CorrelationKey, count)-1].Exec(s.Pointer()), e.databases[n%count].Exec(s.Start()))
	if n%2 == 0 {
		failures = append(failures, e.databases[(n-1)%count].Exec(subscription(n-1).Complete()))
	}
	return errors.Join(failures...)
}

// lagging is a partition that is copied only after the engine has moved on.
type lagging struct {
	partition.Partition
	turn, done chan struct{}
	engine     *engine
}

func (p lagging) Fetch(ctx context.Context, path string) (time.Time, error) {
	<-p.turn
	defer close(p.done)
	if err := errors.Join(p.engine.step(), p.engine.step(), p.engine.step()); err != nil {
		return time.Time{}, err
	}
	return p.Partition.Fetch(ctx, path)
}

func TestABackupUnderWritesAndDeploysRestoresConsistent(t *testing.T) {
	t.Parallel()
	pt.Each(t, func(t *testing.T, start pt.Kind) {
		w := newWorld(t, start, 3, zenBPM)
		w.everywhere(sample.Schema)
		e := &engine{world: w}
		turns := []chan struct{}{make(chan struct{}), make(chan struct{}), make(chan struct{}), make(chan struct{})}
		w.coordinator.clusters["orders"].connect = func(id int, nodes []config.Node, options partition.Options) (partition.Partition, error) {
			p, err := partition.Open(id, nodes, options)
			return lagging{p, turns[id-1], turns[id], e}, err
		}
		var writer sync.WaitGroup
		writer.Go(func() {
			for ticks := time.Tick(20 * time.Millisecond); assert.NoError(t, e.step()); {
				select {
				case <-turns[3]:
					return
				case <-t.Context().Done():
					return
				case <-ticks:
				}
			}
		})
		close(turns[0])
		archive := w.backup()
		writer.Wait()

		w.restart("first")
		dry, report := w.restore("dry_run=true&force=true", archive), w.restore("force=true", archive)
		assert.Equal(t, dry.Repairs, report.Repairs, "a dry run gives the full report")
		assert.NotEmpty(t, report.DefinitionsSynced)

		for _, table := range []string{"process_definition", "dmn_resource_definition"} {
			keys := w.column("SELECT key || ' ' || version FROM " + table)
			assert.GreaterOrEqual(t, len(keys[2]), 9)
			assert.Equal(t, [][]string{keys[2], keys[2], keys[2]}, keys, table)
		}
		assert.Equal(t, w.column("SELECT key || '' FROM dmn_resource_definition"),
			w.column("SELECT dmn_resource_definition_key || '' FROM decision_definition ORDER BY 1"))

		want := make([][]string, 3)
		active := slices.Concat(w.column("SELECT correlation_key || ' ' || key FROM message_subscription WHERE state = 1")...)
		for _, subscription := range slices.Sorted(slices.Values(active)) {
			correlationKey, _, _ := strings.Cut(subscription, " ")
			home := reconcile.Home("paid", correlationKey, 3)
			want[home-1] = append(want[home-1], subscription)
		}
		assert.NotEmpty(t, active)
		assert.Equal(t, want, w.column("SELECT correlation_key || ' ' || message_subscription_key FROM message_subscription_pointer ORDER BY 1"))
		assert.Equal(t, len(active), report.PointersRebuilt)
	})
}
