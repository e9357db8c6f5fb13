package demo

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/pkg/events"
)

const (
	ledgerFile = "ledger.csv"
	ledgerRows = 200_000
)

func ledgerAct() act {
	return act{title: "Back up a ledger, destroy it, and get it back", prepare: writeLedger, perform: loseLedger}
}

func writeLedger(d *demo) (string, error) {
	file, err := os.Create(d.path(ledgerFile))
	if err != nil {
		return "", err
	}
	rows := bufio.NewWriter(file)
	fmt.Fprintln(rows, "entry,account,cents,reference")
	for entry := range ledgerRows {
		fmt.Fprintf(rows, "%d,%d,%d,%016x\n", entry, rand.N(10_000), rand.N(1_000_000), rand.Uint64())
	}
	return fmt.Sprintf("[commands.ledger]\nbackup = [\"cat\", %q]", file.Name()), errors.Join(rows.Flush(), file.Close())
}

func loseLedger(ctx context.Context, d *demo) (Proof, error) {
	ledger := d.path(ledgerFile)
	before, err := sumOf(ledger)
	if err != nil {
		return Proof{}, err
	}
	d.say("%s has %d rows and SHA-256 %s.", ledgerFile, ledgerRows, before)
	if err := d.runWithEvents(ctx, "run.settled", "backup", "cmd:ledger", "--to", d.path("repository")); err != nil {
		return Proof{}, err
	}
	if err := d.run(ctx, "verify"); err != nil {
		return Proof{}, err
	}
	if err := d.run(ctx, "points"); err != nil {
		return Proof{}, err
	}

	d.say("$ rm ./%s", ledgerFile)
	if err := os.Remove(ledger); err != nil {
		return Proof{}, err
	}
	if err := d.runWithEvents(ctx, "restore.settled", "restore", "ledger", "--output", ledger); err != nil {
		return Proof{}, err
	}
	return d.prove("the restored "+ledgerFile, ledger, before)
}

// prove checks that a file has the digest that its original had.
func (d *demo) prove(what, path, want string) (Proof, error) {
	got, err := sumOf(path)
	if err == nil && got != want {
		err = fmt.Errorf("%s has SHA-256 %s, and the original had %s", what, got, want)
	}
	if err == nil {
		d.say("Equal: %s has SHA-256 %s.", what, got)
	}
	return Proof{What: what, SHA256: got}, err
}

func sumOf(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

// runWithEvents runs a command and shows the events that it causes as they come,
// up to one of the last kind.
func (d *demo) runWithEvents(ctx context.Context, last events.Kind, args ...string) error {
	var seen uint64
	err := api.Feed.Call(ctx, d.client, app.FeedQuery{Last: 1, Once: true}, func(sequence uint64, _ events.Event) error {
		seen = sequence
		return nil
	})
	if err != nil {
		return err
	}
	d.showCommand(args)

	var result bytes.Buffer
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return d.runQuietly(ctx, &result, args...) })
	group.Go(func() error {
		following, stop := context.WithCancel(ctx)
		defer stop()
		return api.Feed.Call(following, d.client, app.FeedQuery{After: seen}, func(_ uint64, event events.Event) error {
			if following.Err() == nil {
				d.say("    %s  %s", event.Time.Local().Format("15:04:05.000"), event.Payload.Kind())
			}
			if event.Payload.Kind() == last {
				stop()
			}
			return nil
		})
	})
	if err := group.Wait(); err != nil {
		return err
	}
	_, err = result.WriteTo(d.Out)
	return err
}

// furnish adds what makes the console worth a look: schedules, a second copy and
// some history.
func (d *demo) furnish(ctx context.Context) error {
	d.say("\n== Add schedules and a second copy\n")
	for _, args := range [][]string{
		{"repo", "add", "second", d.path("second"), "--compress", "--capacity", "1GB"},
		{"job", "edit", "ledger", "--cron", "*/5 * * * *", "--copy-to", "second"},
		{"job", "add", "ledger-nightly", "cmd:ledger", "--repo", "second", "--cron", "0 2 * * *"},
		{"job", "run", "ledger"},
		{"job", "run", "ledger-nightly"},
		{"drill", "ledger"},
	} {
		if err := d.run(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}
