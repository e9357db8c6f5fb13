package dataset

import (
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/zfs"
)

// LeftoverKind says what a [Leftover] is.
type LeftoverKind string

// The kinds of leftover.
const (
	Snapshot LeftoverKind = "snapshot"
	Bookmark LeftoverKind = "bookmark"
	Staging  LeftoverKind = "staging"
)

// Leftover is something that synvault made in a pool, whether or not a job
// still needs it.
type Leftover struct {
	Kind LeftoverKind `json:"kind"`
	Name string       `json:"name"`
	// Only a snapshot names its Installation and Job. A bookmark has a short Run.
	Installation events.InstallationID `json:"installation_id,omitempty"`
	Job          events.JobID          `json:"job_id,omitempty"`
	Run          events.TaskID         `json:"run_id"`
	// Held is set if a snapshot has synvault's hold.
	Held bool `json:"held"`
	// Bytes is the space that removing it frees.
	Bytes int64 `json:"bytes"`

	guid, clones string
	references   int64
	foreignHolds []string
}

// BelongsTo reports whether the job made this snapshot or bookmark.
func (l Leftover) BelongsTo(installation events.InstallationID, job events.JobID) bool {
	if l.Kind == Bookmark {
		return l.Name == bookmarkName(zfs.DatasetOf(l.Name), installation, job, l.Run)
	}
	return l.Kind == Snapshot && l.Installation == installation && l.Job == job
}

// bookmarkName spells the owner into the name, as a bookmark has no properties.
func bookmarkName(dataset string, installation events.InstallationID, job events.JobID, run events.TaskID) string {
	owner := sha256.Sum256([]byte(string(installation) + "/" + string(job)))
	return fmt.Sprintf("%s#%s%s-%x", dataset, zfs.Prefix, run.Short(), owner[:8])
}

var bookmarkRun = regexp.MustCompile(`#` + zfs.Prefix + `(.+)-[0-9a-f]{16}$`)

// inventory is the host's snapshots and bookmarks that are named as ours.
type inventory struct {
	// names also has those that are not ours, such as replicated copies.
	names []string
	ours  []Leftover
}

// inventory searches every pool, since a dataset may have been moved anywhere.
func (h *Host) inventory(ctx context.Context) (inventory, error) {
	names, err := h.zfs.Prefixed(ctx)
	if err != nil {
		return inventory{}, err
	}
	found, err := h.zfs.Get(ctx, names, "guid", "used", "userrefs", "clones", installationProperty, jobProperty, runProperty)
	if err != nil {
		return inventory{}, err
	}
	all := inventory{names: names}
	for _, name := range names {
		values := found[name]
		if match := bookmarkRun.FindStringSubmatch(name); match != nil && values != nil {
			all.ours = append(all.ours, Leftover{Kind: Bookmark, Name: name, Run: events.TaskID(match[1]), guid: values["guid"].Value})
		} else if values.Local(jobProperty) != "" {
			all.ours = append(all.ours, Leftover{
				Kind:         Snapshot,
				Name:         name,
				Installation: events.InstallationID(values.Local(installationProperty)),
				Job:          events.JobID(values.Local(jobProperty)),
				Run:          events.TaskID(values.Local(runProperty)),
				Bytes:        values.Number("used"),
				guid:         values["guid"].Value,
				clones:       strings.TrimPrefix(values["clones"].Value, "-"),
				references:   values.Number("userrefs"),
			})
		}
	}
	return all, nil
}

func (i inventory) of(installation events.InstallationID, job events.JobID) []Leftover {
	return slices.DeleteFunc(slices.Clone(i.ours), func(l Leftover) bool { return !l.BelongsTo(installation, job) })
}

// readHolds fills in who holds each snapshot.
func (h *Host) readHolds(ctx context.Context, leftovers []Leftover) error {
	var held []string
	for _, leftover := range leftovers {
		if leftover.references > 0 {
			held = append(held, leftover.Name)
		}
	}
	tags, err := h.zfs.Holds(ctx, held)
	for i := range leftovers {
		for _, tag := range tags[leftovers[i].Name] {
			if tag == zfs.HoldTag {
				leftovers[i].Held = true
			} else {
				leftovers[i].foreignHolds = append(leftovers[i].foreignHolds, tag)
			}
		}
	}
	return err
}

// Leftovers returns all that synvault has in this host's pools, of every
// installation: anchors, and what runs and restores have yet to clean up.
func (h *Host) Leftovers(ctx context.Context) ([]Leftover, error) {
	all, err := h.inventory(ctx)
	if err != nil {
		return nil, err
	}
	if err := h.readHolds(ctx, all.ours); err != nil {
		return nil, err
	}
	datasets, err := h.zfs.Datasets(ctx)
	if err != nil {
		return nil, err
	}
	return append(all.ours, stagingAreas(datasets)...), nil
}

func stagingAreas(datasets []zfs.Dataset) []Leftover {
	var areas []Leftover
	for _, dataset := range datasets {
		if id, ok := zfs.StagedBy(dataset.Name); ok {
			areas = append(areas, Leftover{Kind: Staging, Name: dataset.Name, Run: id, Bytes: dataset.Used})
		}
	}
	return areas
}
