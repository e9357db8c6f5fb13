// Package command backs up the output of a program that the host's own config
// file names.
package command

import (
	"context"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/internal/process"
	"github.com/synvault/synvault/internal/source"
	"github.com/synvault/synvault/pkg/events"
)

// Commands is the source for cmd:NAME.
type Commands map[string]config.Command

// Inspect checks that a command is configured, or lists those that are.
func (c Commands) Inspect(_ context.Context, wanted events.Source) ([]events.Found, error) {
	if wanted.Name != "" {
		_, err := c.find(wanted)
		return []events.Found{{Source: wanted}}, err
	}
	var all []events.Found
	for _, name := range slices.Sorted(maps.Keys(c)) {
		wanted.Name = name
		all = append(all, events.Found{Source: wanted})
	}
	return all, nil
}

func (c Commands) find(wanted events.Source) (config.Command, error) {
	command, found := c[wanted.Name]
	if !found {
		return command, events.Errorf(events.CodeSourceNotFound,
			"host %s has no [commands.%s] in its config file; a running server reads that only when it starts", wanted.Host, wanted.Name)
	}
	return command, nil
}

// Capture describes the one stream that the program will write.
func (c Commands) Capture(_ context.Context, run events.RunRequested) (source.Capture, error) {
	name := run.Job.Source.Name
	command, err := c.find(run.Job.Source)
	return source.Capture{
		Snapshot: events.Snapshot{
			TakenAt: time.Now().UTC(),
			Streams: []events.Stream{{Dataset: name, Role: events.RoleOutput, Label: name + ".out"}},
		},
		Open: func(ctx context.Context, _ int) (io.ReadCloser, error) {
			return process.Command{Argv: command.Backup}.Stream(ctx)
		},
	}, err
}

// Settle has nothing to do: a command leaves nothing on the host.
func (Commands) Settle(context.Context, source.Anchoring) ([]string, error) { return nil, nil }

// Target drills a command's points. They have no place on a host to go back to,
// and are restored by download.
type Target struct{}

// Restore reads the point through, as a drill.
func (Target) Restore(ctx context.Context, restore source.Restore) (events.Result, error) {
	if !restore.Drill {
		return events.Result{}, events.Errorf(events.CodeInvalid, "a command's output can be restored only with --output FILE")
	}
	return events.Result{}, source.WriteSingle(ctx, restore, io.Discard)
}

// Discard has nothing to do.
func (Target) Discard(context.Context, events.RestoreRequested) ([]string, error) { return nil, nil }
