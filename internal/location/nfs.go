package location

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/synvault/synvault/internal/objectstore/directory"
	"github.com/synvault/synvault/internal/process"
)

// mountOptions make a dead server an error within about a minute, where the
// default is to wait for ever. That loses nothing, since no write counts until
// it is synced.
const mountOptions = "soft,timeo=100,retrans=2,retry=0,nolock,nosuid,nodev,noexec"

// mountPrefix starts the names of this process's mount points.
var mountPrefix = "nfs-" + rand.Text() + "-"

// mount mounts an export, opens it and takes it out of the file tree again.
// The kernel keeps it for as long as it is open, so no crash leaves it mounted,
// and nobody who deletes the state directory deletes the backups with it.
func (l Location) mount(ctx context.Context, mountRoot string) (*Opened, error) {
	if err := os.MkdirAll(mountRoot, 0o700); err != nil {
		return nil, err
	}
	if err := sweepMounts(mountRoot); err != nil {
		return nil, err
	}
	point, err := os.MkdirTemp(mountRoot, mountPrefix)
	if err != nil {
		return nil, err
	}
	defer detach(point)

	if _, err := (process.Command{Argv: l.mountCommand(point)}).Run(ctx); err != nil {
		return nil, fmt.Errorf("%w (mounting takes root, the NFS client tools, and an export that admits this host)", err)
	}
	root, err := os.OpenRoot(point)
	if err != nil {
		return nil, err
	}
	return &Opened{Store: directory.NewAt(root), mount: root}, nil
}

func (l Location) mountCommand(point string) []string {
	server, options := l.Name, mountOptions
	if _, port, err := net.SplitHostPort(server); err == nil {
		server, options = strings.TrimSuffix(server, ":"+port), options+",port="+port
	}
	if version := l.options().Get("vers"); version != "" {
		options += ",vers=" + version
	}
	return []string{"mount", "-t", "nfs", "-o", options, server + ":" + l.Path, point}
}

// sweepMounts detaches what an earlier process was mounting as it died.
func sweepMounts(mountRoot string) error {
	entries, err := os.ReadDir(mountRoot)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "nfs-") && !strings.HasPrefix(entry.Name(), mountPrefix) {
			detach(filepath.Join(mountRoot, entry.Name()))
		}
	}
	return err
}

// detach leaves what it cannot remove to the next process's sweep.
func detach(point string) {
	_ = unix.Unmount(point, unix.MNT_DETACH|unix.UMOUNT_NOFOLLOW)
	_ = unix.Rmdir(point)
}
