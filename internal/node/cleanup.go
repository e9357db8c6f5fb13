package node

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/gofrs/flock"

	"github.com/synvault/synvault/internal/source/dataset"
	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/zfs"
)

// Cleanup is what was taken off a host or, in a dry run, would be.
type Cleanup struct {
	Thawed  []string           `json:"thawed"`
	Removed []dataset.Leftover `json:"removed"`
	// Warnings name what is still there.
	Warnings []string `json:"warnings,omitempty"`
}

// CleanUp thaws guests and removes all that synvault has in this host's pools,
// anchors included. It needs neither the log nor a state directory. What it has
// done it returns even with an error.
func CleanUp(ctx context.Context, options Options, dryRun bool) (Cleanup, error) {
	datasets := dataset.New(zfs.New())
	vms := newVMs(options.Dir, options.Config, datasets)
	var done Cleanup
	var thawErr, err error
	if dryRun {
		done.Thawed, thawErr = vms.Frozen()
		done.Removed, err = datasets.Leftovers(ctx)
	} else {
		done.Thawed, thawErr = vms.Thaw(ctx)
		done.Removed, done.Warnings, err = removeLeftovers(ctx, options.Dir, datasets)
	}
	// In JSON, an empty list is not null.
	done.Thawed, done.Removed = append([]string{}, done.Thawed...), append([]dataset.Leftover{}, done.Removed...)
	return done, errors.Join(thawErr, err)
}

func removeLeftovers(ctx context.Context, dir Dir, datasets *dataset.Host) (removed []dataset.Leftover, warnings []string, err error) {
	lock := flock.New(dir.Path(ownerLock))
	defer lock.Close()
	switch locked, err := lock.TryLock(); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, nil, err
	case !locked:
		return nil, nil, events.Errorf(events.CodeInUse,
			"synvault is running in %s and may be using its snapshots; stop it first, or use `synvault job release`", dir)
	}

	before, err := datasets.Leftovers(ctx)
	if err != nil {
		return nil, nil, err
	}
	if warnings, err = datasets.Remove(ctx, before); err != nil {
		return nil, warnings, err
	}
	after, err := datasets.Leftovers(ctx)
	if err != nil {
		return nil, warnings, err
	}
	if len(after) > 0 {
		err = events.Errorf(events.CodeInUse, "%d of the %d things that synvault has in this host's pools could not be removed", len(after), len(before))
	}
	return slices.DeleteFunc(before, func(leftover dataset.Leftover) bool {
		return slices.ContainsFunc(after, func(left dataset.Leftover) bool { return left.Name == leftover.Name })
	}), warnings, err
}
