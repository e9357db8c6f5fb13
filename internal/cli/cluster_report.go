package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/synvault/synvault/internal/human"
	"github.com/synvault/synvault/pkg/events"
)

// shownRepairs is how many of each kind of repair are printed. --json has them all.
const shownRepairs = 20

func (c *CLI) printClusterReport(cluster string, report events.ClusterReport) {
	took := lapse(time.Duration(report.FinishedAtMillis-report.StartedAtMillis) * time.Millisecond)
	if report.DryRun {
		c.printf("The backup is fit for cluster %s; checked in %s. Nothing was changed. A restore would report:", cluster, took)
	} else {
		c.printf("Restored cluster %s in %s.", cluster, took)
	}
	for _, partition := range report.Partitions {
		line := fmt.Sprintf("  Partition %d loaded", partition.PartitionID)
		if !report.DryRun {
			line += " in " + lapse(time.Duration(partition.LoadMillis)*time.Millisecond)
		}
		if len(partition.MigrationsApplied) > 0 {
			line += ", after the migrations " + strings.Join(partition.MigrationsApplied, ", ")
		}
		c.printf("%s.", line)
	}
	c.printSome(report.DefinitionsSynced, func(synced events.DefinitionSync) {
		c.printf("  Copied %s definition %d to partitions %v.", synced.Type, synced.Key, synced.ToPartitions)
	})
	if report.PointersRebuilt > 0 {
		c.printf("  Rebuilt %s.", human.Count(report.PointersRebuilt, "message pointer"))
	}
	c.printSome(report.PointerConflicts, func(conflict events.PointerConflict) {
		c.printf("  Message %q for %q goes to subscription %d; %v may be left waiting.",
			conflict.Name, conflict.CorrelationKey, conflict.WinnerKey, conflict.LoserKeys)
	})
	if report.Undo != "" {
		c.printf("To undo it: %s", report.Undo)
	}
}

func (c *CLI) printSome[Repair any](repairs []Repair, printOne func(Repair)) {
	for _, repair := range repairs[:min(len(repairs), shownRepairs)] {
		printOne(repair)
	}
	if more := len(repairs) - shownRepairs; more > 0 {
		c.printf("  And %d more, which --json lists.", more)
	}
}
