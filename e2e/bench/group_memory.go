package main

import (
	"context"
	"fmt"
)

const memoryGoal size = 256 << 20

func init() { groups["memory"] = peakMemory }

// peakMemory shows whether memory grows with the size of the source.
func peakMemory(ctx context.Context, r *rig) error {
	unit := r.size / 10
	input, err := r.random(unit)
	if err != nil {
		return err
	}
	var entrants []entrant
	for _, copies := range []size{1, 100} {
		backup := fmt.Sprintf(`COPIES=%d "$SYNVAULT" backup cmd:copies --to "$REPO"`, uint64(copies))
		restore := `"$SYNVAULT" restore copies --output - >/dev/null`
		entrants = append(entrants,
			entrant{name: fmt.Sprintf("backup of %s", copies*unit), timed: backup, after: discard},
			entrant{name: fmt.Sprintf("restore of %s", copies*unit), before: backup, timed: restore, after: discard})
	}
	return r.weigh(ctx, "Peak memory with every service in one process, from one round", input, entrants...)
}

// weigh holds each entrant to the goal for memory.
func (r *rig) weigh(ctx context.Context, title, input string, entrants ...entrant) error {
	results, err := r.measure(ctx, input, 1, entrants...)
	if err != nil {
		return err
	}
	printTable(r.out, title, results)
	for _, result := range results {
		printGoal(r.out, result.peak <= memoryGoal, "%s for the %s; the goal is at most %s", result.peak, result.name, memoryGoal)
	}
	return nil
}
