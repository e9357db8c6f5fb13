package partition_test

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/internal/dbimage"
	"github.com/synvault/synvault/internal/partition"
	pt "github.com/synvault/synvault/internal/partition/partitiontest"
)

var patient = partition.Options{Patience: pt.Patience}

func open(t *testing.T, nodes []config.Node, options partition.Options) partition.Partition {
	p, err := partition.Open(3, nodes, options)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, p.Close()) })
	return p
}

func rows(t *testing.T, db dbimage.Querier) string {
	t.Helper()
	count, err := dbimage.Value(t.Context(), db, "SELECT count(*) FROM t")
	require.NoError(t, err)
	return count
}

// fetchedRows fetches an image, checks it, and counts its rows.
func fetchedRows(t *testing.T, p partition.Partition) (count string) {
	t.Helper()
	dir := t.TempDir()
	path := filepath.Join(dir, "image")
	at, err := p.Fetch(t.Context(), path)
	require.NoError(t, err)
	assert.WithinDuration(t, time.Now(), at, pt.Patience)
	require.NoError(t, dbimage.Check(t.Context(), path, dbimage.Indexes))
	require.NoError(t, dbimage.With(path, func(db dbimage.DB) error {
		count = rows(t, db)
		files, err := os.ReadDir(dir)
		assert.Len(t, files, 1, "an image has no side files")
		return err
	}))
	return count
}

func TestFetchLoadAndMark(t *testing.T) {
	pt.Each(t, func(t *testing.T, start pt.Kind) {
		db := start(t)
		p := open(t, db.Nodes, patient)
		require.NoError(t, p.Ready(t.Context()))
		empty := filepath.Join(t.TempDir(), "empty")
		_, err := p.Fetch(t.Context(), empty)
		require.NoError(t, err)
		require.NoError(t, dbimage.Check(t.Context(), empty, dbimage.Indexes))

		db.Must(t, pt.Rows(40))
		mark := func() string {
			mark, err := p.Mark(t.Context())
			require.NoError(t, err)
			return mark
		}
		before := mark()
		assert.Equal(t, "40", fetchedRows(t, p))
		columns, err := dbimage.Columns(t.Context(), p, "t")
		require.NoError(t, err)
		assert.Equal(t, []string{"k", "s"}, columns)
		assert.Equal(t, before, mark(), "reading is not writing")
		db.Must(t, "UPDATE t SET s = 'changed' WHERE k = 1")
		assert.NotEqual(t, before, mark())

		require.NoError(t, p.Load(t.Context(), pt.Image(t, "PRAGMA page_size = 8192;"+pt.Rows(7))))
		db.Must(t, "INSERT INTO t (k) VALUES (8)")
		assert.Equal(t, "8", rows(t, p), "the application sees the new database, whatever its page size")

		_, err = p.Column(t.Context(), "SELECT s FROM absent")
		assert.ErrorContains(t, err, "no such table")
		require.NoError(t, p.Load(t.Context(), empty))
		tables, err := dbimage.Tables(t.Context(), p)
		require.NoError(t, err)
		assert.Empty(t, tables)
	})
}

func TestTheLeadMovesBetweenRequests(t *testing.T) {
	pt.EachRqlite(t, func(t *testing.T, start pt.Kind) {
		db := start(t)
		db.Must(t, pt.Rows(40))
		reader, loader := open(t, db.Nodes, patient), open(t, db.Nodes, patient)
		require.NoError(t, reader.Ready(t.Context()))
		require.NoError(t, loader.Ready(t.Context()))

		db.Rqlite.KillLeader(t)
		assert.Equal(t, "40", fetchedRows(t, reader))
		require.NoError(t, loader.Load(t.Context(), pt.Image(t, pt.Rows(7))))
		assert.Equal(t, "7", rows(t, reader))

		db.Rqlite.KillLeader(t)
		assert.ErrorContains(t, open(t, db.Nodes, partition.Options{Patience: time.Millisecond}).Ready(t.Context()), "no leader")
	})
}

func TestAWrongLoginIsNamedButNotRepeated(t *testing.T) {
	pt.EachRqlite(t, func(t *testing.T, start pt.Kind) {
		var nodes []config.Node
		for _, node := range start(t).Nodes {
			nodes = append(nodes, config.Node(strings.Replace(string(node), "s3cr", "s3cr-wrong", 1)))
		}
		err := open(t, nodes, partition.Options{Patience: time.Hour}).Ready(t.Context())
		require.ErrorContains(t, err, "refused the login")
		assert.NotContains(t, err.Error(), "s3cr")
	})
}

func TestADestroyedDatabaseSaysSoAndTakesALoad(t *testing.T) {
	pt.EachRqlite(t, func(t *testing.T, start pt.Kind) {
		db := start(t)
		short := pt.Image(t, pt.Rows(200))
		require.NoError(t, os.Truncate(short, 8192))
		require.ErrorContains(t, open(t, db.Nodes, patient).Load(t.Context(), short), "error swapping databases")

		p := open(t, db.Nodes, patient)
		require.NoError(t, p.Ready(t.Context()))
		_, err := dbimage.Tables(t.Context(), p)
		require.ErrorIs(t, err, dbimage.ErrDamaged)
		_, err = p.Fetch(t.Context(), filepath.Join(t.TempDir(), "image"))
		require.ErrorIs(t, err, dbimage.ErrDamaged)
		_, err = p.Mark(t.Context())
		require.NoError(t, err)
		require.NoError(t, p.Load(t.Context(), pt.Image(t, pt.Rows(7))))
		assert.Equal(t, "7", rows(t, p))
	})
}

func TestAFollowerNamesAnUnlistedLeader(t *testing.T) {
	for name, start := range pt.Servers() {
		t.Run(name, func(t *testing.T) {
			db := pt.Over(start(t), config.ProtocolHTTP)
			db.Must(t, pt.Rows(5))
			for _, node := range db.Nodes {
				assert.Equal(t, "5", fetchedRows(t, open(t, []config.Node{node}, patient)))
			}
		})
	}
}

func TestFaultsInMidTransfer(t *testing.T) {
	for _, protocol := range []config.Protocol{config.ProtocolHTTP, config.ProtocolNode} {
		start := func(t *testing.T, faults ...pt.Fault) partition.Partition {
			server := pt.NewStandIn(t)
			db := pt.Over(server, protocol)
			db.Must(t, pt.Rows(100))
			server.Inject(faults...)
			return open(t, db.Nodes, patient)
		}
		t.Run(string(protocol), func(t *testing.T) {
			assert.Equal(t, "100", fetchedRows(t, start(t, pt.LeaderDies, pt.EndsEarly)))

			_, err := start(t, pt.EndsEarly, pt.EndsEarly, pt.EndsEarly).Fetch(t.Context(), filepath.Join(t.TempDir(), "image"))
			require.ErrorIs(t, err, dbimage.ErrNotWhole)
			require.NotErrorIs(t, err, dbimage.ErrDamaged, "a bad transfer is no verdict on the database")

			p := start(t, pt.LeaderDies)
			require.NoError(t, p.Load(t.Context(), pt.Image(t, pt.Rows(7))))
			assert.Equal(t, "7", rows(t, p))

			assert.ErrorContains(t, start(t, pt.FailsInsideOK).Load(t.Context(), pt.Image(t, pt.Rows(7))), "rqlite says")
		})
	}
}

func TestHTTPSChecksTheCertificate(t *testing.T) {
	standIn := pt.NewStandIn(t)
	db := pt.Over(standIn, config.ProtocolHTTP)
	db.Must(t, pt.Rows(5))
	server := httptest.NewTLSServer(standIn.Handler(1))
	defer server.Close()
	address, err := db.Nodes[1].URL()
	require.NoError(t, err)
	address.Scheme, address.Host = "https", server.Listener.Addr().String()
	nodes := []config.Node{config.Node(address.String())}

	require.ErrorContains(t, open(t, nodes, partition.Options{Patience: time.Millisecond}).Ready(t.Context()), "certificate")
	authorities := x509.NewCertPool()
	authorities.AddCert(server.Certificate())
	assert.Equal(t, "5", fetchedRows(t, open(t, nodes, partition.Options{Patience: pt.Patience, TLS: &tls.Config{RootCAs: authorities}})))
}

func TestALoginThatMayNotLoadIsToldSo(t *testing.T) {
	node := pt.NewStandIn(t).Handler(1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/db/load" {
			r.SetBasicAuth(pt.User, pt.Password)
		}
		node.ServeHTTP(w, r)
	}))
	defer server.Close()
	large := pt.Image(t, pt.Rows(1))
	require.NoError(t, os.Truncate(large, 64<<20))
	assert.ErrorContains(t, open(t, []config.Node{config.Node(server.URL)}, patient).Load(t.Context(), large), "refused the login")
}

func TestZenBPMRoutesByPartition(t *testing.T) {
	server := pt.NewStandIn(t)
	server.Route(16)
	db := pt.Over(server, config.ProtocolNode)
	db.Must(t, pt.Rows(5))
	require.Error(t, open(t, db.Nodes, partition.Options{Patience: time.Millisecond}).Ready(t.Context()))
	for i, node := range db.Nodes {
		db.Nodes[i] = config.Node(strings.Replace(string(node), "raft:", "zenbpm:", 1))
	}
	assert.Equal(t, "5", fetchedRows(t, open(t, db.Nodes, patient)))
}

func TestAMissingFileIsNeverBackedUpAsEmpty(t *testing.T) {
	path := filepath.Join(t.TempDir(), "1.db")
	p := open(t, []config.Node{pt.FileNode(path)}, patient)
	require.NoError(t, p.Ready(t.Context()))
	_, err := p.Fetch(t.Context(), filepath.Join(t.TempDir(), "image"))
	require.ErrorIs(t, err, partition.ErrMissing)
	assert.NoFileExists(t, path)

	require.NoError(t, p.Load(t.Context(), pt.Image(t, pt.Rows(7))))
	assert.Equal(t, "7", rows(t, p))

	assert.ErrorContains(t, open(t, []config.Node{pt.FileNode(path + ".d/1.db")}, patient).Ready(t.Context()), "folder")
}

func TestAFileThatIsNoDatabaseSaysWhatToDo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "1.db")
	require.NoError(t, os.WriteFile(path, []byte(strings.Repeat("rubbish ", 1000)), 0o600))
	assert.ErrorContains(t, open(t, []config.Node{pt.FileNode(path)}, patient).Ready(t.Context()), "move it")
}
