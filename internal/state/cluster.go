package state

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/synvault/synvault/pkg/events"
)

// ClusterFlag says whether a cluster is being restored, and how far that came.
type ClusterFlag struct {
	Cluster   string `json:"cluster"`
	Restoring bool   `json:"restoring"`
	// Attempt is the latest one, even once the flag is down.
	Attempt events.TaskID `json:"attempt_id,omitempty"`
	Worker  events.Worker `json:"worker,omitzero"`
	Since   time.Time     `json:"since,omitzero"`
	// Backup is the fingerprint of what the attempt restores.
	Backup string `json:"backup,omitempty"`
	// Loading is the partition whose load the attempt began last.
	Loading int `json:"loading_partition,omitempty"`
	// PartlyLoaded is the fingerprint of the last backup of which a load began.
	// While it is set, the partitions may not belong together.
	PartlyLoaded string `json:"partly_loaded,omitempty"`
	// SafetyBackup holds the cluster as it was before the first of those loads.
	SafetyBackup string `json:"safety_backup,omitempty"`
	// Error is why the attempt halted. It is nil while one is under way.
	Error *events.Error `json:"error,omitempty"`
}

// Undo returns the command that loads the safety backup, if there is one.
func (f ClusterFlag) Undo() string {
	if f.SafetyBackup == "" {
		return ""
	}
	return fmt.Sprintf("synvault cluster restore %s %s --force", f.Cluster, shellWord(f.SafetyBackup))
}

// Advice says what a person can do about a restore that has halted.
func (f ClusterFlag) Advice() string {
	const again = "takes no writes until you run the same restore again"
	switch {
	case f.PartlyLoaded == "":
		return fmt.Sprintf("nothing was loaded, but cluster %s %s or call it off with: synvault cluster resume %[1]s", f.Cluster, again)
	case f.SafetyBackup == "":
		return fmt.Sprintf("cluster %s is partly restored, and %s", f.Cluster, again)
	}
	return fmt.Sprintf("cluster %s is partly restored, and %s or undo it with: %s", f.Cluster, again, f.Undo())
}

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

const clusterFlags table[ClusterFlag] = "cluster/"

// ClusterFlag returns a cluster's flag, which is down if it was never raised.
func (s State) ClusterFlag(cluster string) ClusterFlag {
	flag, _ := clusterFlags.get(s, cluster)
	flag.Cluster = cluster
	return flag
}

// ClusterFlags returns the flags that were ever raised, by name.
func (s State) ClusterFlags() []ClusterFlag { return clusterFlags.list(s, "") }

// applyCluster folds the events of clusters and passes over all others.
func (s State) applyCluster(e events.Event) {
	switch p := e.Payload.(type) {
	case events.FlagRaised:
		flag := s.ClusterFlag(p.Cluster)
		if !flag.Restoring {
			flag.Restoring, flag.Since = true, e.Time
		}
		flag.Attempt, flag.Worker, flag.Backup, flag.Loading, flag.Error = p.ID, p.Worker, p.Backup, 0, nil
		clusterFlags.put(s, p.Cluster, flag)
	case events.PartitionLoading:
		clusterFlags.update(s, p.Cluster, func(flag *ClusterFlag) {
			if flag.PartlyLoaded == "" {
				flag.SafetyBackup = p.SafetyBackup
			}
			flag.Loading, flag.PartlyLoaded = p.Partition, flag.Backup
		})
	case events.RestoreHalted:
		clusterFlags.update(s, p.Cluster, func(flag *ClusterFlag) { flag.Error = p.Error })
	case events.FlagLowered:
		clusterFlags.put(s, p.Cluster, ClusterFlag{Cluster: p.Cluster, Attempt: p.ID})
	}
}

// RaiseFlag begins an attempt. Another's attempt gives way only if it has
// halted or its worker is dead; one process keeps its own attempts apart.
type RaiseFlag struct {
	events.FlagRaised
	// Dead is a worker that is known to have died.
	Dead events.Worker
}

func (c RaiseFlag) decide(s State, _ time.Time) (*events.Event, error) {
	flag := s.ClusterFlag(c.Cluster)
	if flag.Attempt == c.ID {
		return done()
	}
	if flag.Restoring && flag.Error == nil && flag.Worker.Node != c.Worker.Node && flag.Worker != c.Dead {
		return refuse(events.CodeRestoreRefused, "host %s is restoring cluster %s; wait until that ends", flag.Worker.Host, c.Cluster)
	}
	return emit(c.Worker.Host, events.ClusterOwner(c.Cluster), c.FlagRaised)
}

// BeginLoad must be granted before a load is sent, so that a coordinator that
// has lost the flag loads nothing more.
type BeginLoad events.PartitionLoading

func (c BeginLoad) decide(s State, _ time.Time) (*events.Event, error) {
	return s.emitUnderFlag(c.Attempt, events.PartitionLoading(c))
}

// HaltRestore ends an attempt and leaves the flag up.
type HaltRestore events.RestoreHalted

func (c HaltRestore) decide(s State, _ time.Time) (*events.Event, error) {
	if !s.ClusterFlag(c.Cluster).heldBy(c.ID) {
		return done()
	}
	return s.emitUnderFlag(c.Attempt, events.RestoreHalted(c))
}

// LowerFlag ends an attempt and lets the cluster take writes.
type LowerFlag events.FlagLowered

func (c LowerFlag) decide(s State, _ time.Time) (*events.Event, error) {
	return s.emitUnderFlag(c.Attempt, events.FlagLowered(c))
}

func (f ClusterFlag) heldBy(attempt events.TaskID) bool {
	return f.Restoring && f.Attempt == attempt && f.Error == nil
}

func (s State) emitUnderFlag(attempt events.Attempt, payload events.Payload) (*events.Event, error) {
	flag := s.ClusterFlag(attempt.Cluster)
	if !flag.heldBy(attempt.ID) {
		return refuse(events.CodeInvalidTransition, "this restore no longer holds the flag of cluster %s", attempt.Cluster)
	}
	return emit(flag.Worker.Host, events.ClusterOwner(attempt.Cluster), payload)
}
