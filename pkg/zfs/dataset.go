package zfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Type tells filesystems from zvols.
type Type string

// The types of dataset.
const (
	Filesystem Type = "filesystem"
	Volume     Type = "volume"
)

// Dataset is a filesystem or a zvol.
type Dataset struct {
	Name string
	Type Type
	// Mountpoint is where the dataset is mounted now, or "".
	Mountpoint string
	// MountsAt is where ZFS would mount it: "" if nowhere, or only through fstab.
	MountsAt string

	Encrypted bool
	// Locked is set if the dataset is encrypted and its key is not loaded.
	Locked                    bool
	EncryptionRoot, KeyFormat string

	Available, Used int64
	// Written is what the dataset shares with no snapshot.
	Written int64
	// Reservation is the refreservation, and Unspent what is left of it.
	Reservation, Unspent int64

	Compression, DnodeSize string
	RecordSize             int64
}

const datasetColumns = "name,type,keystatus,encryptionroot,keyformat,available,used,written," +
	"refreservation,usedbyrefreservation,compression,dnodesize,recordsize,mountpoint"

// parseDataset fails only on the rest of a mount point that has a line break.
func parseDataset(line string) (Dataset, bool) {
	columns := strings.Count(datasetColumns, ",") + 1
	f := strings.SplitN(line, "\t", columns)
	if len(f) != columns {
		return Dataset{}, false
	}
	d := Dataset{
		Name: f[0], Type: Type(f[1]),
		Available: number(f[5]), Used: number(f[6]), Written: number(f[7]),
		Reservation: number(f[8]), Unspent: number(f[9]),
		Compression: f[10], DnodeSize: f[11], RecordSize: number(f[12]),
	}
	if f[2] != "-" {
		d.Encrypted, d.Locked, d.EncryptionRoot, d.KeyFormat = true, f[2] != "available", f[3], f[4]
	}
	if filepath.IsAbs(f[13]) {
		d.MountsAt = f[13]
	}
	return d, true
}

// Datasets returns every dataset of the machine, parents first.
func (c *Client) Datasets(ctx context.Context) ([]Dataset, error) { return c.list(ctx) }

// Tree returns root and everything beneath it, parents first.
func (c *Client) Tree(ctx context.Context, root string) ([]Dataset, error) {
	if err := CheckName(root); err != nil {
		return nil, err
	}
	tree, err := c.list(ctx, "-r", root)
	if err == nil && len(tree) == 0 {
		return nil, fmt.Errorf("%s: %w", root, ErrNotFound)
	}
	return tree, err
}

// Lookup returns the named datasets, parents first. All must exist.
func (c *Client) Lookup(ctx context.Context, names ...string) ([]Dataset, error) {
	missing := setOf(names)
	for _, name := range names {
		if err := CheckName(name); err != nil {
			return nil, err
		}
	}
	if len(names) == 0 {
		return nil, nil
	}
	found, err := c.list(ctx, names...)
	if err != nil {
		return nil, err
	}
	for _, dataset := range found {
		delete(missing, dataset.Name)
	}
	if i := slices.IndexFunc(names, func(name string) bool { return missing[name] }); i >= 0 {
		return nil, fmt.Errorf("%s: %w", names[i], ErrNotFound)
	}
	return found, nil
}

// Holding returns the filesystem that holds a path, or that would if the path
// were made. It fails with [ErrNotFound] if that is not ZFS.
func (c *Client) Holding(ctx context.Context, path string) (Dataset, error) {
	const zfsMagic = 0x2fc12fc1
	path, err := filepath.Abs(path)
	if err != nil {
		return Dataset{}, err
	}
	var stat unix.Statfs_t
	for err = unix.Statfs(path, &stat); errors.Is(err, fs.ErrNotExist); err = unix.Statfs(path, &stat) {
		path = filepath.Dir(path)
	}
	if err != nil {
		return Dataset{}, &fs.PathError{Op: "statfs", Path: path, Err: err}
	}
	var found []Dataset
	if stat.Type == zfsMagic {
		if found, err = c.list(ctx, path); err != nil {
			return Dataset{}, err
		}
	}
	if len(found) == 0 {
		return Dataset{}, fmt.Errorf("%s is not on ZFS: %w", path, ErrNotFound)
	}
	return found[0], nil
}

func (c *Client) list(ctx context.Context, args ...string) ([]Dataset, error) {
	text, err := c.query(ctx, append([]string{"zfs", "list", "-Hp", "-t", "filesystem,volume", "-o", datasetColumns}, args...)...)
	if err != nil {
		return nil, err
	}
	mounts, err := mountpoints()
	if err != nil {
		return nil, err
	}
	var datasets []Dataset
	for line := range strings.Lines(text) {
		if dataset, ok := parseDataset(strings.TrimSuffix(line, "\n")); ok {
			dataset.Mountpoint = mounts[dataset.Name]
			datasets = append(datasets, dataset)
		}
	}
	return datasets, nil
}

var unescapeMount = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\043`, "#", `\134`, `\`)

// mountpoints asks the kernel, because the mountpoint property says nothing
// about a legacy mount.
func mountpoints() (map[string]string, error) {
	table, err := os.ReadFile("/proc/self/mounts")
	if err != nil {
		return nil, err
	}
	mounts := make(map[string]string)
	for line := range strings.Lines(string(table)) {
		if f := strings.Split(line, " "); len(f) > 2 && f[2] == "zfs" {
			if name := unescapeMount.Replace(f[0]); mounts[name] == "" { // later ones are bind mounts
				mounts[name] = unescapeMount.Replace(f[1])
			}
		}
	}
	return mounts, nil
}
