package main

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/synvault/synvault/internal/loopbacktest"
)

func init() { groups["cluster"] = clusters }

// fillOrders makes a partition of $ROWS rows of about 440 bytes, with an index
// whose keys arrive in no order.
const fillOrders = `curl -fsS "$NODE/db/execute?noparse" -H 'Content-Type: text/plain' --data-binary @- <<SQL | grep -v '"error"'
CREATE TABLE orders (key INTEGER PRIMARY KEY, reference TEXT, created_at INTEGER, variables TEXT);
CREATE INDEX orders_reference ON orders (reference);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < $ROWS)
INSERT INTO orders SELECT (1 << 60) + i * 4096, 'order-' || abs(random() % 100000000), 1700000000000 + i * 37, json_object(
	'customer', hex(randomblob(8)), 'trace', hex(randomblob(16)), 'status', 'awaiting payment',
	'note', 'Please leave the parcel with the neighbour if nobody is at home',
	'address', json_object('street', abs(random() % 999) || ' High Street', 'city', 'Springfield', 'zip', abs(random() % 99999)),
	'items', json_array(
		json_object('sku', 'SKU-' || abs(random() % 9999), 'quantity', abs(random() % 9), 'price', abs(random() % 99999) / 100.0),
		json_object('sku', 'SKU-' || abs(random() % 9999), 'quantity', abs(random() % 9), 'price', abs(random() % 99999) / 100.0))
) FROM n
SQL`

const orderBytes = 440

func clusters(ctx context.Context, r *rig) error {
	if _, err := exec.LookPath("rqlited"); err != nil {
		fmt.Fprintln(r.out, "\nClusters were not measured: rqlited is not on PATH.")
		return nil
	}
	for _, partitions := range []int{1, 3} {
		if err := r.raceCluster(ctx, partitions, r.size/10); err != nil {
			return err
		}
	}
	return nil
}

func (r *rig) raceCluster(ctx context.Context, partitions int, total size) error {
	var nodes, fetches, loads []string
	for id := range partitions {
		node, stop, err := r.startPartition(ctx, total/size(partitions))
		if err != nil {
			return err
		}
		defer stop()
		nodes = append(nodes, fmt.Sprintf("[%q]", node))
		fetches = append(fetches, fmt.Sprintf("curl -fsS -o repo/%d.gz '%s/db/backup?vacuum&compress'", id, node))
		loads = append(loads, fmt.Sprintf(`gunzip <repo/%d.gz | curl -fsS -H 'Content-Type: application/octet-stream' -X POST -T - %s/db/load | grep -v '"error"'`, id, node))
	}
	configure := fmt.Sprintf(`printf '[clusters.orders]\npartitions = [%s]\n' >"$SYNVAULT_CONFIG"; "$SYNVAULT" points; mkdir repo; `, strings.Join(nodes, ", "))
	what := fmt.Sprintf("%s in rqlite, partition count %d", total, partitions)
	if err := r.run(ctx, clusterBackup(what, configure, fetches)); err != nil {
		return err
	}
	return r.run(ctx, clusterRestore(what, configure, fetches, loads))
}

const takeBundle = `"$SYNVAULT" cluster backup orders --output repo/orders.tar`

// clusterBackup races bundles and points against rqlite's own compressed backup.
// Only synvault also checks the pages and takes digests.
func clusterBackup(what, configure string, fetches []string) race {
	curl := entrant{name: "curl", before: "mkdir repo", timed: strings.Join(fetches, "; "), after: "gzip -t repo/*; rm -r repo"}
	goals := []goal{{rivals: []entrant{curl}, speed: 2, size: 1.05}}
	if len(fetches) > 1 {
		curl.name, curl.timed = "curl, all at once", strings.Join(fetches, " & ")+" & wait"
		goals = append(goals, goal{rivals: []entrant{curl}, speed: 2, size: 1.05})
	}
	const prove = `"$SYNVAULT" cluster restore --dry-run orders `
	bundle := entrant{name: "for a bundle", setUp: configure, after: prove + "repo/orders.tar; rm repo/*"}
	point := entrant{name: "for a point", after: prove + "orders; " + free,
		setUp: configure + `"$SYNVAULT" repo add main "$REPO"; "$SYNVAULT" job add orders cluster:orders --repo main`}
	return race{title: "Backup of " + what, goals: goals, ours: slices.Concat(
		bundle.through(ways{command: takeBundle, api: `call /v1/cluster/backup -o repo/orders.tar; sync repo/orders.tar`}),
		point.through(runJob("orders")))}
}

// clusterRestore races against loading each partition with curl. Only synvault
// also checks the images, takes a safety backup and watches for writers.
func clusterRestore(what, configure string, fetches, loads []string) race {
	return race{
		title: "Restore of " + what,
		ours: entrant{setUp: configure + takeBundle}.through(ways{
			command: `"$SYNVAULT" cluster restore orders repo/orders.tar --force`,
			api:     `call '/v1/cluster/restore?force=true' -X POST -T repo/orders.tar`,
		}),
		goals: []goal{{speed: 1, rivals: []entrant{{name: "curl", setUp: "mkdir repo; " + strings.Join(fetches, "; "), timed: strings.Join(loads, "; ")}}}},
	}
}

// startPartition starts one rqlite node that holds about that much.
func (r *rig) startPartition(ctx context.Context, holding size) (node string, stop func(), err error) {
	sh, err := r.newShell(r.dir, "")
	if err != nil {
		return "", nil, err
	}
	raft, err := loopbacktest.ClaimAddress()
	if err != nil {
		return "", nil, err
	}
	node = "http://" + sh.address
	sh.env = append(sh.env, "RAFT="+raft, "NODE="+node, fmt.Sprint("ROWS=", uint64(holding/orderBytes)))
	stop, err = sh.serve(ctx, `exec rqlited -http-addr $ADDRESS -raft-addr $RAFT data 2>log`,
		`grep -q 'HTTP API available' log && curl -fsS "$NODE/readyz"`)
	if err != nil {
		return "", nil, err
	}
	// The snapshot folds the WAL in now, rather than during somebody's turn.
	if _, err := sh.run(ctx, fillOrders+"\n"+`curl -sS -X POST "$NODE/snapshot"`); err != nil {
		stop()
		return "", nil, err
	}
	return node, stop, nil
}
