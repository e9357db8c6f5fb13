// Package zfs is synvault's only way to OpenZFS. It runs the zfs and zpool
// programs, and checks each literal command line against an allow-list first,
// so that no bug above it can change or destroy what synvault did not make.
package zfs

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v7"
	"golang.org/x/sync/errgroup"

	"github.com/synvault/synvault/internal/process"
	"github.com/synvault/synvault/pkg/events"
)

// ErrNotFound means that a dataset or pool does not exist.
var ErrNotFound = errors.New("no such dataset")

// busyLimit is how long udev, or a send that was just killed, is given to let
// go of a dataset.
const busyLimit = 10 * time.Second

// Client runs zfs commands. It is safe for concurrent use.
type Client struct {
	spawn func(process.Command, context.Context) (io.ReadCloser, error)
}

// New returns a client of this machine's ZFS.
func New() *Client { return &Client{spawn: process.Command.Stream} }

// start is the one place where a program is started.
func (c *Client) start(ctx context.Context, g grant, stdin io.Reader, argv []string) (io.ReadCloser, error) {
	if !g.allows(argv) {
		return nil, events.Errorf(events.CodeSnapshotForbidden, "refused to run %q: synvault changes only the snapshots and datasets that it made", argv)
	}
	// Failures are told apart by their English text.
	output, err := c.spawn(process.Command{Argv: argv, Env: []string{"LC_ALL=C"}, Stdin: stdin}, ctx)
	if errors.Is(err, exec.ErrNotFound) {
		return nil, events.Errorf(events.CodeUnavailable, "OpenZFS is not installed, or its programs are not on the PATH: %w", err)
	}
	return output, err
}

// feed runs a command to its end. It returns the output even after a failure.
func (c *Client) feed(ctx context.Context, g grant, stdin io.Reader, argv []string) (string, error) {
	output, err := c.start(ctx, g, stdin, argv)
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(output)
	return string(text), errors.Join(err, output.Close())
}

// query runs a command that only reads. Names that do not exist are left out
// of the answer: another job may destroy its snapshots at any time.
func (c *Client) query(ctx context.Context, argv ...string) (string, error) {
	text, err := c.feed(ctx, grant{}, nil, argv)
	return text, unless(err, saysMissing...)
}

// A query takes a core for as long as it has names, so a few share a long list.
const namesPerQuery, queriesAtOnce = 50, 4

// queryNames is query with any number of names after argv.
func (c *Client) queryNames(ctx context.Context, names []string, argv ...string) (string, error) {
	chunks := slices.Collect(slices.Chunk(names, namesPerQuery))
	texts := make([]string, len(chunks))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(queriesAtOnce)
	for i, chunk := range chunks {
		group.Go(func() (err error) {
			texts[i], err = c.query(ctx, slices.Concat(argv, []string{"--"}, chunk)...)
			return err
		})
	}
	err := group.Wait()
	return strings.Join(texts, ""), err
}

// change runs a command that writes.
func (c *Client) change(ctx context.Context, g grant, argv ...string) error {
	_, err := c.feed(ctx, g, nil, argv)
	return err
}

// insist is change, tried again for a short while if the dataset is busy.
func (c *Client) insist(ctx context.Context, g grant, argv ...string) error {
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := c.change(ctx, g, argv...)
		if err != nil && !strings.Contains(stderr(err), "is busy") {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithMaxElapsedTime(busyLimit))
	return backoff.LastError(err)
}

var saysMissing = []string{"does not exist", "no such pool", "could not find any snapshots"}

// unless returns err, or nil if each of its complaints holds one of the phrases.
func unless(err error, phrases ...string) error {
	complaints := stderr(err)
	if complaints == "" {
		return err
	}
	if len(complaints) > 2<<10 { // only the end of a long text is kept, so it may start mid-line
		complaints = complaints[strings.Index(complaints, "\n")+1:]
	}
	for line := range strings.Lines(complaints) {
		// The reason follows the quoted name, which may hold any of the phrases.
		reason := line[strings.LastIndex(line, "'")+1:]
		if !containsAny(reason, phrases) {
			return err
		}
	}
	return nil
}

func stderr(err error) string {
	if failure, ok := errors.AsType[*process.Error](err); ok {
		return failure.Stderr
	}
	return ""
}

func containsAny(text string, phrases []string) bool {
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			return true
		}
	}
	return false
}
