package zfs

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"
)

// Snapshot takes the snapshots, which must be in one pool, at one instant and
// gives each the user properties.
func (c *Client) Snapshot(ctx context.Context, snapshots []string, properties map[string]string) error {
	argv := []string{"zfs", "snapshot"}
	for _, assignment := range assignments(properties) {
		argv = append(argv, "-o", assignment)
	}
	return c.change(ctx, grant{}, append(argv, snapshots...)...)
}

// Prefixed returns every snapshot and bookmark of the machine that is named as
// synvault's are. That alone does not make it synvault's.
func (c *Client) Prefixed(ctx context.Context) ([]string, error) {
	// Asking for names only spares ZFS from opening each snapshot.
	text, err := c.query(ctx, "zfs", "list", "-H", "-t", "snapshot,bookmark", "-o", "name", "-s", "name")
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(strings.Split(text, "\n"), func(name string) bool { return !IsOwn(name) }), nil
}

// Holds returns the tags of the holds on each snapshot that has any.
func (c *Client) Holds(ctx context.Context, snapshots []string) (map[string][]string, error) {
	text, err := c.queryNames(ctx, snapshots, "zfs", "holds", "-H")
	if err != nil {
		return nil, err
	}
	tags := make(map[string][]string)
	for line := range strings.Lines(text) {
		if row := strings.Split(line, "\t"); len(row) > 1 {
			tags[row[0]] = append(tags[row[0]], row[1])
		}
	}
	return tags, nil
}

// namesPerCommand keeps a command line well below the kernel's limit.
const namesPerCommand = 1000

// Batch is a set of snapshots, spelt so that ZFS handles it in few
// transactions: it waits for the disks once for each name on a command line,
// but only once for a whole tree that is named with -r.
type Batch struct {
	members, trees, singles []string
}

// NewBatch selects the chosen snapshots. existing must hold every other
// snapshot with the same name after the @; none of those is touched.
func NewBatch(chosen, existing []string) Batch {
	isChosen := setOf(chosen)
	mixed := make(map[string]bool) // trees that hold a snapshot which is not chosen
	for _, snapshot := range existing {
		if !isChosen[snapshot] {
			for _, above := range ancestors(snapshot) {
				mixed[above] = true
			}
		}
	}
	batch := Batch{members: chosen}
	for _, snapshot := range chosen {
		switch {
		case mixed[snapshot]:
			batch.singles = append(batch.singles, snapshot)
		case !slices.ContainsFunc(ancestors(snapshot), func(above string) bool { return isChosen[above] && !mixed[above] }):
			batch.trees = append(batch.trees, snapshot)
		}
	}
	return batch
}

// ancestors returns the snapshots of the same name on the datasets above.
func ancestors(snapshot string) []string {
	dataset := DatasetOf(snapshot)
	suffix := snapshot[len(dataset):]
	var above []string
	for range strings.Count(dataset, "/") {
		dataset = path.Dir(dataset)
		above = append(above, dataset+suffix)
	}
	return above
}

// commands returns the command lines that apply verb to the batch, each with
// at most size names.
func (b Batch) commands(size int, verb string, args ...string) [][]string {
	var commands [][]string
	for chunk := range slices.Chunk(b.trees, size) {
		commands = append(commands, slices.Concat([]string{"zfs", verb, "-r"}, args, chunk))
	}
	for chunk := range slices.Chunk(b.singles, size) {
		commands = append(commands, slices.Concat([]string{"zfs", verb}, args, chunk))
	}
	return commands
}

// Hold puts synvault's hold on snapshots that do not have it.
func (c *Client) Hold(ctx context.Context, batch Batch) (*Held, error) {
	for _, argv := range batch.commands(namesPerCommand, "hold", HoldTag) {
		if err := c.change(ctx, grant{}, argv...); err != nil {
			return nil, err
		}
	}
	return &Held{client: c, grant: grant{held: setOf(batch.members)}}, nil
}

// Release takes synvault's hold off those of the snapshots that have it.
func (c *Client) Release(ctx context.Context, batch Batch) error {
	for _, argv := range batch.commands(namesPerCommand, "release", HoldTag) {
		if err := unless(c.change(ctx, grant{}, argv...), append([]string{"no such tag"}, saysMissing...)...); err != nil {
			return err
		}
	}
	return nil
}

// Destroy destroys those of the snapshots that exist. None may be held or
// cloned. A failure does not keep it from trying the rest.
func (c *Client) Destroy(ctx context.Context, batch Batch) error {
	var failures error
	for _, argv := range batch.commands(1, "destroy") {
		failures = errors.Join(failures, unless(c.insist(ctx, grant{}, argv...), saysMissing...))
	}
	return failures
}

// Bookmark makes a bookmark of a snapshot.
func (c *Client) Bookmark(ctx context.Context, snapshot, bookmark string) error {
	return c.change(ctx, grant{}, "zfs", "bookmark", snapshot, bookmark)
}

// DestroyBookmark destroys a bookmark if it exists.
func (c *Client) DestroyBookmark(ctx context.Context, bookmark string) error {
	return unless(c.change(ctx, grant{}, "zfs", "destroy", bookmark), saysMissing...)
}
