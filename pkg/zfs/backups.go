package zfs

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/synvault/synvault/pkg/events"
)

// backupsMark is a file, not a property, because an adopted dataset is not
// synvault's to set properties on.
const backupsMark = ".synvault"

// EnsureBackups returns the mount point of <pool>/Backups. It creates that
// dataset if there is none, and adopts one that exists only if it is empty.
func (c *Client) EnsureBackups(ctx context.Context, pool string) (mountpoint string, err error) {
	if err := checkPool(pool); err != nil {
		return "", err
	}
	if _, err := c.Lookup(ctx, pool); err != nil {
		return "", events.Errorf(events.CodeRepositoryUnavailable, "pool %s is not imported on this host: %w", pool, err)
	}
	if err := unless(c.change(ctx, grant{}, "zfs", "create", BackupsOf(pool)), "already exists"); err != nil {
		return "", err
	}
	tree, err := c.backupsTree(ctx, pool)
	if err != nil {
		return "", err
	}
	mountpoint = tree[0].Mountpoint
	if IsOurBackups(tree[0]) {
		return mountpoint, nil
	}
	entries, err := os.ReadDir(mountpoint)
	if err != nil {
		return "", err
	}
	if len(entries) > 0 || len(tree) > 1 {
		return "", events.Errorf(events.CodeNameTaken, "%s holds data that is not synvault's: rename that dataset, or pick another pool", BackupsOf(pool))
	}
	// ZFS commits in order, so the mark is on disk no later than any backup.
	return mountpoint, os.WriteFile(filepath.Join(mountpoint, backupsMark), nil, 0o600)
}

// Backups returns the mount point of a <pool>/Backups that [Client.EnsureBackups]
// has set up. It changes nothing.
func (c *Client) Backups(ctx context.Context, pool string) (mountpoint string, err error) {
	tree, err := c.backupsTree(ctx, pool)
	if err != nil {
		return "", err
	}
	if !IsOurBackups(tree[0]) {
		return "", events.Errorf(events.CodeRepositoryUnavailable, "%s was not set up by synvault: it has no %s file", BackupsOf(pool), backupsMark)
	}
	return tree[0].Mountpoint, nil
}

// IsOurBackups reports whether a dataset is a mounted <pool>/Backups that
// synvault has set up.
func IsOurBackups(dataset Dataset) bool {
	if dataset.Name != BackupsOf(Pool(dataset.Name)) || dataset.Mountpoint == "" {
		return false
	}
	_, err := os.Lstat(filepath.Join(dataset.Mountpoint, backupsMark))
	return err == nil
}

func (c *Client) backupsTree(ctx context.Context, pool string) ([]Dataset, error) {
	if err := checkPool(pool); err != nil {
		return nil, err
	}
	name := BackupsOf(pool)
	tree, err := c.Tree(ctx, name)
	switch {
	case errors.Is(err, ErrNotFound):
		return nil, events.Errorf(events.CodeRepositoryUnavailable, "%w; is pool %s imported?", err, pool)
	case err != nil:
		return nil, err
	case tree[0].Mountpoint == "":
		return nil, events.Errorf(events.CodeRepositoryUnavailable, "%s is not mounted: give it a mount point and run `zfs mount %s`", name, name)
	}
	return tree, nil
}
