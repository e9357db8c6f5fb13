package zfs

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/synvault/synvault/pkg/events"
)

// renameLimit bounds a rename, which cancelling must not cut short: nobody
// would know which name the datasets had.
const renameLimit = 5 * time.Minute

// hidden keeps what is beneath a dataset from being mounted or becoming a
// device, so that it covers no path and the host's LVM cannot claim it.
var hidden = []string{"-o", "mountpoint=none", "-o", "volmode=none"}

// Staging is <pool>/synvirt-restore/<id>, where one restore builds its tree of
// datasets. It can change that tree, there and once placed, and nothing else.
// Calls may overlap, except with Place and TakeBack.
type Staging struct {
	client *Client
	grant  grant
}

// Staging names a restore's staging area, which need not exist.
func (c *Client) Staging(pool string, restore events.TaskID) (*Staging, error) {
	if err := checkPool(pool); err != nil {
		return nil, err
	}
	if !events.IsToken(restore) {
		return nil, events.Errorf(events.CodeInvalid, "%q is not the id of a restore", restore)
	}
	return &Staging{client: c, grant: grant{staging: stagingOf(pool) + "/" + string(restore)}}, nil
}

// StagedBy returns the restore whose staging area the dataset is, if it is one.
func StagedBy(dataset string) (events.TaskID, bool) {
	id, found := strings.CutPrefix(dataset, stagingOf(Pool(dataset))+"/")
	return events.TaskID(id), found && events.IsToken(id)
}

// Root returns the name that the root of the restore's tree has now.
func (s *Staging) Root() string {
	if s.Placed() {
		return s.grant.placed
	}
	return s.unplaced()
}

// Placed reports whether the tree has left the staging area.
func (s *Staging) Placed() bool { return s.grant.placed != "" }

func (s *Staging) unplaced() string { return s.grant.staging + "/tree" }

// Open creates the staging area.
func (s *Staging) Open(ctx context.Context) error {
	create := slices.Concat([]string{"create"}, hidden)
	if err := unless(s.zfs(ctx, append(create, stagingOf(Pool(s.grant.staging)))...), "already exists"); err != nil {
		return err
	}
	return s.zfs(ctx, append(create, s.grant.staging)...)
}

// Create makes an empty filesystem.
func (s *Staging) Create(ctx context.Context, dataset string) error {
	return s.zfs(ctx, "create", dataset)
}

// Receive receives a stream as the named snapshot, and mounts nothing.
func (s *Staging) Receive(ctx context.Context, snapshot string, stream io.Reader) error {
	_, err := s.client.feed(ctx, s.grant, stream, []string{"zfs", "receive", "-u", snapshot})
	return err
}

// ReceiveUnencrypted is Receive for a full, plain stream beneath a dataset
// whose key is not loaded, so that it cannot inherit the encryption.
func (s *Staging) ReceiveUnencrypted(ctx context.Context, snapshot string, stream io.Reader) error {
	_, err := s.client.feed(ctx, s.grant, stream, []string{"zfs", "receive", "-u", "-o", "encryption=off", snapshot})
	return err
}

// Set sets properties of a dataset.
func (s *Staging) Set(ctx context.Context, dataset string, properties map[string]string) error {
	return s.zfs(ctx, slices.Concat([]string{"set"}, assignments(properties), []string{dataset})...)
}

// Inherit clears a dataset's volmode, its mountpoint or a property of synvault's.
func (s *Staging) Inherit(ctx context.Context, dataset, property string) error {
	return s.zfs(ctx, "inherit", property, dataset)
}

// Mount mounts a filesystem of the placed tree.
func (s *Staging) Mount(ctx context.Context, dataset string) error {
	return unless(s.zfs(ctx, "mount", dataset), "already mounted")
}

// Place gives the tree a name outside the staging area that does not exist.
func (s *Staging) Place(ctx context.Context, name string) error {
	if err := s.rename(ctx, s.unplaced(), name); err != nil {
		return err
	}
	s.grant.placed = name
	return nil
}

// TakeBack undoes Place.
func (s *Staging) TakeBack(ctx context.Context) error {
	if err := s.rename(ctx, s.grant.placed, s.unplaced()); err != nil {
		return err
	}
	s.grant.placed = ""
	return nil
}

// Destroy destroys the staging area, if it exists, and all that is still in it.
func (s *Staging) Destroy(ctx context.Context) error {
	return unless(s.client.insist(ctx, s.grant, "zfs", "destroy", "-r", s.grant.staging), saysMissing...)
}

func (s *Staging) rename(ctx context.Context, from, to string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), renameLimit)
	defer cancel()
	return s.client.insist(ctx, s.grant, "zfs", "rename", from, to)
}

func (s *Staging) zfs(ctx context.Context, args ...string) error {
	return s.client.change(ctx, s.grant, append([]string{"zfs"}, args...)...)
}
