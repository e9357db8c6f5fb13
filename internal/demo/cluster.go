package demo

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/synvault/synvault/internal/dbimage"
	"github.com/synvault/synvault/internal/reconcile"
	"github.com/synvault/synvault/internal/reconcile/sample"
)

const (
	partitionCount = 3
	orderCount     = 300
)

func clusterAct() act {
	return act{title: "Roll back a cluster of three SQLite partitions", prepare: configureCluster, perform: rollBackCluster}
}

func (d *demo) partition(id int) string { return d.path(fmt.Sprintf("orders-%d.db", id)) }

func configureCluster(d *demo) (string, error) {
	var partitions []string
	for id := 1; id <= partitionCount; id++ {
		partitions = append(partitions, fmt.Sprintf("[%q]", &url.URL{Scheme: "sqlite", Path: d.partition(id)}))
	}
	return fmt.Sprintf("[clusters.orders]\nprofile = \"zenbpm\"\npartitions = [%s]", strings.Join(partitions, ", ")), nil
}

// engineAtWork returns each partition's SQL for an engine that is caught
// half-way through a deploy and through starting its last order.
func engineAtWork() (scripts [partitionCount]string) {
	first, second := sample.Key(0, 1), sample.Key(0, 2)
	for i := range scripts {
		scripts[i] = sample.Schema + sample.Process(first, "order", 1)
	}
	scripts[0] += sample.Process(second, "order", 2)
	for n := 1; n <= orderCount; n++ {
		own := n%partitionCount + 1
		order := sample.Subscription{Key: sample.Key(own, n), Definition: first, CreatedAt: int64(n), Name: "order-paid", CorrelationKey: fmt.Sprint("order-", n)}
		scripts[own-1] += order.Start()
		if n < orderCount {
			scripts[reconcile.Home(order.Name, order.CorrelationKey, partitionCount)-1] += order.Pointer()
		}
	}
	return scripts
}

func rollBackCluster(ctx context.Context, d *demo) (Proof, error) {
	const wipe = "DELETE FROM message_subscription; DELETE FROM process_instance"
	before, err := d.onPartitions(ctx, engineAtWork())
	if err != nil {
		return Proof{}, err
	}
	d.say("%d orders wait to be paid, and have SHA-256 %s.", orderCount, before)
	d.say("A deploy has reached only partition 1, and the last order has no message pointer.")
	if err := d.run(ctx, "cluster", "backup", "orders", "--output", d.path("orders.tar")); err != nil {
		return Proof{}, err
	}
	d.say("A bad release runs on every partition: %s", wipe)
	if _, err := d.onPartitions(ctx, [partitionCount]string{wipe, wipe, wipe}); err != nil {
		return Proof{}, err
	}
	if err := d.run(ctx, "cluster", "restore", "orders", d.path("orders.tar"), "--force"); err != nil {
		return Proof{}, err
	}
	if _, err := d.onPartitions(ctx, [partitionCount]string{}); err != nil {
		return Proof{}, err
	}
	return d.prove("the restored cluster's list of orders", d.path(ordersFile), before)
}

const ordersFile = "orders.txt"

// onPartitions runs a script on each partition, lists all orders in a file, and
// returns the file's digest.
func (d *demo) onPartitions(ctx context.Context, scripts [partitionCount]string) (string, error) {
	var orders []string
	for i, script := range scripts {
		err := dbimage.With(d.partition(i+1), func(db dbimage.DB) error {
			found, err := db.Column(ctx, script+`; SELECT key || ' ' || correlation_key
				FROM process_instance JOIN message_subscription USING (key) ORDER BY key`)
			orders = append(orders, found...)
			return err
		})
		if err != nil {
			return "", err
		}
	}
	if err := os.WriteFile(d.path(ordersFile), []byte(strings.Join(orders, "\n")), 0o600); err != nil {
		return "", err
	}
	return sumOf(d.path(ordersFile))
}
