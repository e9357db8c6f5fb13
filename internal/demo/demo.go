// Package demo shows synvault at work in a temporary folder: real data, the real
// services, and the commands that a user would type.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/internal/node"
)

// Options say how the demo runs.
type Options struct {
	Out io.Writer
	// Command runs a synvault command.
	Command func(ctx context.Context, out io.Writer, args ...string) error
	// Serve keeps the console up at Listen until the context ends.
	Serve  bool
	Listen string
}

// act is one part of the demo.
type act struct {
	title string
	// prepare makes the act's data and returns its part of the config file.
	prepare func(d *demo) (toml string, err error)
	perform func(ctx context.Context, d *demo) (Proof, error)
}

// acts are performed in this order.
func acts() []act { return []act{ledgerAct(), exportAct(), clusterAct()} }

type demo struct {
	Options
	dir    string
	client *api.Client
}

// Run performs the demo and removes its folder.
func Run(ctx context.Context, options Options) (proofs []Proof, err error) {
	d := &demo{Options: options}
	if d.dir, err = os.MkdirTemp("", "synvault-demo-"); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(d.dir)) }()
	d.say("Everything happens in %s, which is removed at the end.", d.dir)

	acts := acts()
	services, err := d.prepare(acts)
	if err != nil {
		return nil, err
	}
	group, ctx := errgroup.WithContext(ctx)
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	ready := make(chan string, 1)
	group.Go(func() error { return node.Serve(serving, services, func(url string) { ready <- url }) })
	group.Go(func() (err error) {
		defer stop()
		select {
		case url := <-ready:
			proofs, err = d.perform(ctx, acts, services, url)
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
		return err
	})
	err = group.Wait()
	return proofs, err
}

func (d *demo) prepare(acts []act) (node.Options, error) {
	var file strings.Builder
	for _, act := range acts {
		section, err := act.prepare(d)
		if err != nil {
			return node.Options{}, err
		}
		file.WriteString(section + "\n")
	}
	if err := os.WriteFile(d.path("synvault.toml"), []byte(file.String()), 0o600); err != nil {
		return node.Options{}, err
	}
	settings, err := config.Load(d.path("synvault.toml"))
	settings.API.Listen = d.Listen
	return node.Options{Dir: node.Dir(d.path("state")), Config: settings, Logger: slog.New(slog.DiscardHandler)}, err
}

func (d *demo) perform(ctx context.Context, acts []act, services node.Options, url string) (proofs []Proof, err error) {
	connection, err := node.Connect(ctx, services, node.Long, func() {})
	if err != nil {
		return nil, err
	}
	d.client = connection.Client
	for _, act := range acts {
		d.say("\n== %s\n", act.title)
		proof, err := act.perform(ctx, d)
		if err != nil {
			return nil, err
		}
		proofs = append(proofs, proof)
	}
	if d.Serve {
		if err := d.furnish(ctx); err != nil {
			return nil, err
		}
		d.say("\nThe console is up until you press Ctrl-C:\n\n  %s/login#%s", url, d.client.Token)
		<-ctx.Done()
	}
	return proofs, connection.Close()
}

func (d *demo) path(name string) string { return filepath.Join(d.dir, name) }

func (d *demo) say(format string, args ...any) { fmt.Fprintf(d.Out, format+"\n", args...) }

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
