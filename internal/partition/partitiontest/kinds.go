// Package partitiontest gives tests partitions of every kind: SQLite files, a
// stand-in for rqlite, and rqlite itself if rqlited is on PATH.
package partitiontest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/internal/dbimage"
)

// Patience is long enough for an election on a busy machine.
const Patience = time.Minute

// The login of every rqlite here. The password needs escaping in a URL.
const (
	User     = "backup"
	Password = "s3cr/t?@pass"
)

// Database is a running partition, seen by its application.
type Database struct {
	Nodes []config.Node
	// Exec runs a script in one transaction.
	Exec func(script string) error
	// Rqlite is nil for a file.
	Rqlite Rqlite
}

// Rqlite is three nodes of rqlite or of its stand-in.
type Rqlite interface {
	// Addresses returns the nodes' HTTP addresses, or their node-to-node ports.
	Addresses(protocol config.Protocol) []config.Node
	// KillLeader ends the leader without warning.
	KillLeader(t testing.TB)
}

// Must runs a script.
func (d Database) Must(t testing.TB, script string) {
	t.Helper()
	require.NoError(t, d.Exec(script))
}

// Kind starts an empty partition.
type Kind func(t testing.TB) Database

// Each runs a test on every kind of partition.
func Each(t *testing.T, test func(t *testing.T, start Kind)) {
	t.Run("file", func(t *testing.T) {
		t.Parallel()
		test(t, File)
	})
	EachRqlite(t, test)
}

// EachRqlite runs a test on every kind of partition that has a leader.
func EachRqlite(t *testing.T, test func(t *testing.T, start Kind)) {
	for server, start := range Servers() {
		for name, protocol := range map[string]config.Protocol{"http": config.ProtocolHTTP, "node port": config.ProtocolNode} {
			t.Run(server+" "+name, func(t *testing.T) {
				t.Parallel()
				test(t, func(t testing.TB) Database { return Over(start(t), protocol) })
			})
		}
	}
}

// Servers returns the ways to start an rqlite, by name.
func Servers() map[string]func(testing.TB) Rqlite {
	servers := map[string]func(testing.TB) Rqlite{"stand-in": func(t testing.TB) Rqlite { return NewStandIn(t) }}
	if _, err := exec.LookPath("rqlited"); err == nil {
		servers["rqlited"] = startRqlited
	}
	return servers
}

// File starts a partition in WAL mode that its application keeps open.
func File(t testing.TB) Database {
	path := filepath.Join(t.TempDir(), "odd ?#% name.db")
	db := connect(t, path)
	database := Database{
		Nodes: []config.Node{FileNode(path)},
		Exec:  func(script string) error { return transact(db, script) },
	}
	require.NoError(t, db.PingContext(t.Context()))
	return database
}

// FileNode returns the address of a SQLite file, whatever characters its path has.
func FileNode(path string) config.Node {
	return config.Node((&url.URL{Scheme: "sqlite", Path: path}).String())
}

// Over reaches an rqlite by the given protocol. Its application always uses HTTP.
func Over(server Rqlite, protocol config.Protocol) Database {
	return Database{Nodes: server.Addresses(protocol), Rqlite: server, Exec: func(script string) (err error) {
		statements, _ := json.Marshal([]string{script}) // strings always encode
		for _, node := range server.Addresses(config.ProtocolHTTP) {
			var reply Reply
			if reply, err = Send(http.MethodPost, string(node)+"/db/execute?transaction", statements); err != nil {
				continue
			}
			if reply.Status != http.StatusOK || bytes.Contains([]byte(reply.Body), []byte(`"error"`)) {
				return fmt.Errorf("execute: %d %s", reply.Status, reply.Body)
			}
			break
		}
		return err
	}}
}

// Reply is what a server answered.
type Reply struct {
	Status   int
	Location string
	Body     string
}

// Send makes one request, and follows no redirect.
func Send(method, address string, body []byte) (Reply, error) {
	request, err := http.NewRequestWithContext(context.Background(), method, address, bytes.NewReader(body))
	if err != nil {
		return Reply{}, err
	}
	request.Close = true
	client := http.Client{Timeout: Patience, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return Reply{}, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return Reply{response.StatusCode, response.Header.Get("Location"), string(text)}, err
}

// Image returns the path of a new image on which a script has been run.
func Image(t testing.TB, script string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "image.db")
	require.NoError(t, dbimage.With(path, func(db dbimage.DB) error {
		_, err := db.ExecContext(t.Context(), script+"; PRAGMA user_version = 1")
		return err
	}))
	return path
}

// Read returns what a file holds.
func Read(t require.TestingT, path string) []byte {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return content
}

// Rows is a script that makes table t, with an index, and that many rows in it.
func Rows(count int) string {
	return fmt.Sprintf(`CREATE TABLE t (k INTEGER PRIMARY KEY, s TEXT); CREATE INDEX t_s ON t (s);
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d)
		INSERT INTO t SELECT i, printf('row %%06d of the table, %%.100c', i, 'x') FROM n;`, count)
}

func connect(t testing.TB, path string) dbimage.DB {
	db, err := dbimage.Connect(dbimage.URI(path, "rwc", "busy_timeout(60000)", "journal_mode(wal)", "synchronous(off)"))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

func transact(db dbimage.DB, script string) error {
	tx, err := db.BeginTx(context.Background(), nil)
	if err != nil {
		return err
	}
	if _, err := tx.ExecContext(context.Background(), script); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

func address(scheme, host string) config.Node {
	return config.Node((&url.URL{Scheme: scheme, User: url.UserPassword(User, Password), Host: host}).String())
}
