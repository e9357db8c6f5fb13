package location

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/zfs"
)

// localFolder holds the repositories that a host keeps for itself. Its peers'
// lie beside it.
const localFolder = "local"

// openPool opens a folder in the Backups dataset of a pool on this host.
func (l Location) openPool(ctx context.Context, request Request) (*Opened, error) {
	backups := zfs.New().Backups
	if request.Create {
		backups = zfs.New().EnsureBackups
	}
	parent, err := backups(ctx, l.Name)
	if err != nil {
		return nil, err
	}
	if l.Kind == events.RepositoryZFS {
		parent = filepath.Join(parent, localFolder)
	}
	folder, err := l.folder(parent, request)
	if err != nil {
		return nil, err
	}
	return openDirectory(filepath.Join(parent, folder), request.Create)
}

// folder picks the repository's folder in parent. A new one is named after an
// id that is lost with the log, so an existing one is looked for.
func (l Location) folder(parent string, request Request) (string, error) {
	own := string(request.Repository.ID)
	if l.Kind == events.RepositoryPeer {
		own = string(request.Installation)
	}
	switch {
	case l.Path != "":
		return l.Path, nil
	case request.Repository.Path != "":
		return filepath.Base(request.Repository.Path), nil
	case request.Create:
		return own, nil
	}
	found := repositoriesIn(parent)
	switch {
	case slices.Contains(found, own):
		return own, nil
	case len(found) == 1:
		return found[0], nil
	case len(found) == 0:
		return "", events.Errorf(events.CodeRepositoryNotFound, "%s holds no repository", parent)
	}
	for i, folder := range found {
		l.Path = folder
		found[i] = l.String()
	}
	return "", events.Errorf(events.CodeInvalid, "the pool holds several repositories, so give one of these: %s", strings.Join(found, ", "))
}

func repositoriesIn(parent string) (folders []string) {
	entries, _ := os.ReadDir(parent) // what cannot be listed cannot be offered
	for _, entry := range entries {
		if _, err := os.Stat(filepath.Join(parent, entry.Name(), "synvirt")); err == nil {
			folders = append(folders, entry.Name())
		}
	}
	return folders
}
