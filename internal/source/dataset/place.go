package dataset

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/synvault/synvault/internal/stall"
	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/zfs"
)

// Place gives the staged tree its properties and, in one rename, its name. It
// then shows the zvols, mounts the filesystems and returns the datasets. If it
// fails, the tree is back in staging.
func (s *Staged) Place(ctx context.Context) ([]zfs.Dataset, error) {
	tree, err := s.place(ctx)
	if err != nil {
		return nil, events.AsError(errors.Join(err, s.Undo(ctx)), events.CodeRestoreFailed)
	}
	s.explainKeys()
	return tree, nil
}

func (s *Staged) place(ctx context.Context) ([]zfs.Dataset, error) {
	// The snapshots go first: they would add to each reservation and quota.
	if err := s.dropSnapshots(ctx); err != nil {
		return nil, err
	}
	err := topDown(ctx, s.members, member.pathInTree, func(ctx context.Context, member member) error {
		settings := maps.Clone(member.stream.Properties)
		delete(settings, "volmode") // it would bring out a device in staging
		s.reapply(ctx, member, settings)
		stall.Touch(ctx)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if err := s.area.Set(ctx, s.area.Root(), map[string]string{restoreProperty: string(s.restore.ID)}); err != nil {
		return nil, err
	}
	if err := s.area.Place(ctx, s.root); err != nil {
		return nil, err
	}
	if err := s.showVolumes(ctx); err != nil {
		return nil, err
	}
	return s.mountAll(ctx)
}

// reapply sets what it can. A property that this host refuses is no reason to
// withhold the data.
func (s *Staged) reapply(ctx context.Context, member member, settings map[string]string) {
	name := s.area.Root() + member.suffix
	maps.DeleteFunc(settings, func(property, _ string) bool { return !zfs.Portable(property) })
	if len(settings) == 0 || s.area.Set(ctx, name, settings) == nil {
		return
	}
	for _, property := range slices.Sorted(maps.Keys(settings)) {
		if err := s.area.Set(ctx, name, map[string]string{property: settings[property]}); err != nil {
			s.warn("%s did not get %s=%s back: %v", s.root+member.suffix, property, settings[property], err)
		}
	}
}

// showVolumes makes the zvols' devices, which a rename alone does not: ZFS
// looks at a tree's volmode again only when that is written. The root comes
// last, so that a zvol which was hidden at its source never shows.
func (s *Staged) showVolumes(ctx context.Context) error {
	for _, member := range slices.Backward(s.members) {
		if mode, saved := member.stream.Properties["volmode"]; saved {
			s.reapply(ctx, member, map[string]string{"volmode": mode})
		} else if member.suffix == "" {
			return s.area.Inherit(ctx, s.root, "volmode")
		}
	}
	return nil
}

// explainKeys says how to unlock what was received raw.
func (s *Staged) explainKeys() {
	var keys, heirs []string
	for _, member := range s.members {
		if !member.raw() {
			continue
		}
		keys = append(keys, member.stream.EncryptionRoot+" ("+member.stream.KeyFormat+")")
		if member.underRaw && member.stream.EncryptionRoot != member.stream.Dataset {
			heirs = append(heirs, s.root+member.suffix)
		}
	}
	if len(keys) > 0 {
		s.warn("%s is encrypted and locked: run `zfs load-key -r` on it and then mount it. It takes the key that %s had at %s, even if that has been changed since",
			s.root, strings.Join(slices.Compact(slices.Sorted(slices.Values(keys))), " and "), s.restore.Plan.Manifest.TakenAt.Format(time.RFC3339))
	}
	if len(heirs) > 0 {
		s.warn("each of %s came back as its own encryption root: once unlocked, `zfs change-key -i` makes it share its parent's key again", strings.Join(heirs, ", "))
	}
}

// Undo takes a placed tree back into staging, even if ctx is cancelled.
func (s *Staged) Undo(ctx context.Context) error {
	if !s.area.Placed() {
		return nil
	}
	return s.area.TakeBack(ctx)
}

// Commit marks the placed tree as that of a finished restore.
func (s *Staged) Commit(ctx context.Context) error {
	return s.area.Inherit(ctx, s.root, restoreProperty)
}

// Result returns what the restore has read and, once placed, what it made.
func (s *Staged) Result() events.Result {
	result := events.Result{Warnings: s.warnings}
	restored := &events.Restored{Name: s.root}
	for _, member := range s.members {
		restored.Datasets = append(restored.Datasets, s.root+member.suffix)
		for _, link := range member.chain {
			result.Bytes += link.Stream.Bytes
		}
	}
	if s.area.Placed() {
		result.Restored = restored
	}
	return result
}
