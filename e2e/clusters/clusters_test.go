// Package clusters_test runs the binary against partitioned clusters.
package clusters_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"connectrpc.com/connect/v2"
	"connectrpc.com/connect/v2/connecthttp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/internal/dbimage"
	"github.com/synvault/synvault/internal/loopbacktest"
	"github.com/synvault/synvault/internal/partition"
	pt "github.com/synvault/synvault/internal/partition/partitiontest"
	"github.com/synvault/synvault/pkg/clusterpb"
	"github.com/synvault/synvault/pkg/events"
)

const addRow = "INSERT INTO t (s) VALUES ('later')"

// cluster is partitions that each start with five rows.
type cluster []pt.Database

func newCluster(h *harness.Host, name, settings string, databases ...pt.Database) cluster {
	var nodes [][]config.Node
	for _, db := range databases {
		db.Must(h.T, pt.Rows(5))
		nodes = append(nodes, db.Nodes)
	}
	partitions, err := json.Marshal(nodes)
	require.NoError(h.T, err)
	h.Configure(fmt.Sprintf("[clusters.%s]\npartitions = %s\n%s", name, partitions, settings))
	return databases
}

func (c cluster) grow(t *testing.T) {
	for _, db := range c {
		db.Must(t, addRow)
	}
}

func (c cluster) rows(t *testing.T) string {
	var counts []string
	for i, db := range c {
		p, err := partition.Open(i+1, db.Nodes, partition.Options{Patience: pt.Patience})
		require.NoError(t, err)
		count, err := dbimage.Value(t.Context(), p, "SELECT count(*) FROM t")
		require.NoError(t, err)
		require.NoError(t, p.Close())
		counts = append(counts, count)
	}
	return strings.Join(counts, " ")
}

func TestABundleOfEveryKindOfPartitionWithoutAServer(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	databases := []pt.Database{pt.File(t)}
	for _, start := range pt.Servers() {
		databases = append(databases, pt.Over(start(t), config.ProtocolHTTP), pt.Over(start(t), config.ProtocolNode))
	}
	orders := newCluster(h, "orders", "", databases...)
	before := orders.rows(t)
	h.Run("cluster", "backup", "orders", "--output", "orders.tar")
	assert.Contains(t, h.Fail("cluster", "backup", "orders", "--output", "orders.tar"), "already exists")
	orders.grow(t)
	after := orders.rows(t)

	refusal := h.Try("cluster", "restore", "orders", "orders.tar")
	assert.Equal(t, 4, refusal.Status)
	assert.Regexp(t, "--force.*RESTORE_FAILED", refusal.Stderr)
	assert.Contains(t, h.Fail("cluster", "restore", "orders", "absent.tar"), "no such file")
	assert.Equal(t, after, orders.rows(t))

	output := h.Shell(`mkdir x; tar -C x -xf orders.tar; tar -C x -cf - . | synvault cluster restore orders - --force`).Succeed()
	assert.Equal(t, before, orders.rows(t))

	_, undo, _ := strings.Cut(output, "To undo it: synvault ")
	h.Shell("synvault " + undo).Succeed()
	assert.Equal(t, after, orders.rows(t))
	assert.Empty(t, harness.Files(t, h.Path("state", "clusters", "spool")))
}

func TestAClusterIsAnOrdinarySource(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	orders, spare := newCluster(h, "orders", "", pt.File(t), pt.File(t)), newCluster(h, "spare", "", pt.File(t), pt.File(t))
	newCluster(h, "small", "", pt.File(t))
	h.Source("other", "echo not a cluster")
	h.Serve()
	h.Run("repo", "add", "vault", h.Path("vault"), "--compress", "--key-out", "key")
	assert.Contains(t, h.Fail("job", "add", "typo", "cluster:order", "--repo", "vault"), "orders, small, spare")
	h.Run("job", "add", "nightly", "cluster:orders", "--repo", "vault", "--cron", "0 2 * * *")
	orders.grow(t)
	h.Run("job", "run", "nightly")
	orders.grow(t)
	h.Run("verify")
	h.Run("drill", "nightly", "--identity", "key")
	assert.Contains(t, h.Fail("restore", "nightly", "--identity", "key"), "--force")
	assert.Contains(t, h.Fail("cluster", "restore", "orders", "nightly", "--force"), "--identity")
	assert.Contains(t, h.Fail("cluster", "restore", "small", "nightly", "--force", "--identity", "key"), "same number of partitions")
	h.Run("backup", "cmd:other", "--to", h.Path("vault"))
	assert.Contains(t, h.Fail("cluster", "restore", "orders", "other"), "not a cluster")
	assert.True(t, h.JSON[events.ClusterReport]("cluster", "restore", "orders", "nightly", "--dry-run", "--identity", "key").DryRun)
	assert.Equal(t, "7 7", orders.rows(t))

	report := h.JSON[events.ClusterReport]("cluster", "restore", "orders", "nightly", "--force", "--identity", "key")
	assert.Len(t, report.Partitions, 2)
	assert.Equal(t, "6 6", orders.rows(t))

	h.Run("restore", "nightly", "--identity", "key", "--output", "point.tar")
	h.Run("cluster", "restore", "spare", "point.tar", "--force")
	assert.Equal(t, "6 6", spare.rows(t))

	orders.grow(t)
	harness.FlipByte(t, harness.StreamFile(t, h.Path("vault"), h.Points("nightly")[0], 1))
	assert.Contains(t, h.Fail("cluster", "restore", "orders", "nightly", "--force", "--identity", "key"), events.CodeDamaged)
	assert.Contains(t, h.Fail("restore", "nightly", "--identity", "key", "--output", "damaged.tar"), events.CodeDamaged)
	assert.Equal(t, "7 7", orders.rows(t))
	assert.Empty(t, harness.Files(t, h.Path("state", "clusters", "spool")))
}

func TestACrashDuringTheSecondLoadLeavesTheFlagUp(t *testing.T) {
	t.Parallel()
	h, listen := harness.New(t), loopbacktest.Address(t)
	orders := newCluster(h, "orders", fmt.Sprintf(`start = ["touch", %q]
		gates = [{partition = 1, listen = %q, logins = [%q]}]`, h.Path("started"), listen, pt.User+":"+pt.Password),
		pt.Over(pt.NewStandIn(t), config.ProtocolHTTP), pt.File(t))
	server := h.Serve()
	h.Run("cluster", "backup", "orders", "--output", "orders.tar")
	orders.grow(t)
	gate, err := orders[0].Nodes[0].URL()
	require.NoError(t, err)
	gate.Host = listen
	through := func(path string) (reply pt.Reply) {
		harness.Wait(t, "the gate", func() bool {
			reply, err = pt.Send(http.MethodPost, gate.String()+path, []byte(`["SELECT 'x'"]`))
			return err == nil
		})
		return reply
	}

	// An open write transaction holds the second load up, and lets reads through.
	file, err := orders[1].Nodes[0].URL()
	require.NoError(t, err)
	application, err := dbimage.Connect(dbimage.URI(file.Path, "rw"))
	require.NoError(t, err)
	_, err = application.ExecContext(t.Context(), "BEGIN IMMEDIATE")
	require.NoError(t, err)
	command := []string{"cluster", "restore", "orders", "orders.tar", "--force"}
	restore := h.Start(command...)
	harness.Wait(t, "the second load", func() bool {
		flag, err := api.GetClusterState.Call(t.Context(), server.Client, api.ClusterRef{})
		require.NoError(t, err)
		return flag.Loading == 2
	})
	server.Kill()
	assert.NotZero(t, restore.Wait().Status)
	require.NoError(t, application.Close())

	server = h.Serve()
	flag, err := api.GetClusterState.Call(t.Context(), server.Client, api.ClusterRef{Cluster: "orders"})
	require.NoError(t, err)
	assert.True(t, flag.Restoring)
	assert.Equal(t, "5 6", orders.rows(t))
	assert.NoFileExists(t, h.Path("started"))
	assert.Equal(t, http.StatusServiceUnavailable, through("/db/execute").Status)
	assert.Equal(t, http.StatusOK, through("/db/query").Status)
	assert.Contains(t, h.Fail("backup", "cluster:orders", "--to", h.Path("vault")), "being restored")
	assert.Contains(t, h.Try("status").Stdout, flag.Undo())
	assert.Contains(t, h.Fail("cluster", "resume", "orders"), flag.Undo())

	assert.Contains(t, h.Run(command...), flag.Undo())
	assert.Equal(t, "5 5", orders.rows(t))
	assert.FileExists(t, h.Path("started"))
	assert.Equal(t, http.StatusOK, through("/db/execute").Status)
}

func TestTheRoutesAndTheirTokens(t *testing.T) {
	t.Parallel()
	harness.Need(t, "curl")
	h := harness.New(t)
	orders := newCluster(h, "orders", "", pt.File(t))
	server := h.Serve()
	h.Env = []string{"URL=" + server.URL}
	curl := func(token, arguments string) *harness.Process {
		return h.Shell(`curl -sS --fail-with-body -H "Authorization: Bearer ` + token + `" ` + arguments)
	}
	full, readOnly := h.Token("token"), h.Token("token-read-only")
	curl(full, `-OJ "$URL/v1/cluster/backup"`).Succeed()
	orders.grow(t)
	const restore = `-X POST -T orders-*.tar "$URL/v1/cluster/restore?force=true"`
	for token, status := range map[string]string{"wrong": "401", readOnly: "403"} {
		for _, request := range []string{`"$URL/v1/cluster/backup"`, restore} {
			refusal := curl(token, request).Wait()
			assert.NotZero(t, refusal.Status)
			assert.Contains(t, refusal.Stderr, status)
		}
	}
	assert.JSONEq(t, `{"cluster": "orders", "restoring": false}`, curl(readOnly, `"$URL/v1/cluster/state"`).Succeed())
	curl(full, restore).Succeed()
	assert.Equal(t, "5", orders.rows(t))
	assert.Contains(t, curl(full, `"$URL/openapi.json"`).Succeed(), `"operationId":"restore-cluster"`)

	transport := &http.Transport{Protocols: new(http.Protocols)}
	transport.Protocols.SetUnencryptedHTTP2(true)
	client := clusterpb.NewClusterServiceClient(connect.NewClient(connecthttp.NewTransport(&http.Client{Transport: transport}, server.URL, connecthttp.WithGRPC())))
	backUp := func(token string) (whole bool, err error) {
		ctx, call := connect.NewClientContext(t.Context())
		call.RequestHeader().Set("Authorization", "Bearer "+token)
		chunks, err := client.ClusterBackup(ctx, &clusterpb.ClusterBackupRequest{})
		for err == nil && !whole {
			var chunk *clusterpb.BackupChunk
			chunk, err = chunks.Receive()
			whole = chunk.GetEof()
		}
		return whole, err
	}
	_, err := backUp("wrong")
	assert.Equal(t, connect.CodeUnauthenticated, connect.CodeOf(err))
	_, err = backUp(readOnly)
	assert.Equal(t, connect.CodePermissionDenied, connect.CodeOf(err))
	whole, err := backUp(full)
	require.NoError(t, err)
	assert.True(t, whole)
}

func TestAFailedBackupLeavesNoFileAndShowsNoPassword(t *testing.T) {
	t.Parallel()
	h, server := harness.New(t), pt.NewStandIn(t)
	newCluster(h, "orders", "", pt.Over(server, config.ProtocolHTTP))
	h.Configure("[clusters.unrelated]\npartitions = [[\"sqlite:///absent\"]]\nca_file = \"/absent\"")
	server.Inject(pt.EndsEarly, pt.EndsEarly, pt.EndsEarly)
	failure := h.Fail("cluster", "backup", "orders", "--output", "orders.tar")
	assert.Contains(t, failure, "not a whole SQLite image")
	assert.NotContains(t, failure, "s3cr")
	_, err := os.Stat(h.Path("orders.tar"))
	assert.ErrorIs(t, err, os.ErrNotExist)
}
