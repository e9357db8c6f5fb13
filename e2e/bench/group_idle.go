package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

const (
	idleFor             = 30 * time.Second
	idleMemoryGoal size = 80 << 20
	// idleCPUGoal is in percent of one core.
	idleCPUGoal = 1
)

func init() { groups["idle"] = idleServer }

// idleServer measures a server that has a scheduled job and nothing to do.
func idleServer(ctx context.Context, r *rig) error {
	input, err := r.random(1 << 10)
	if err != nil {
		return err
	}
	sh, err := r.newShell(r.dir, input)
	if err != nil {
		return err
	}
	if _, err := sh.run(ctx, addJob(`"$REPO"`)+`"$SYNVAULT" job run input; "$SYNVAULT" job edit input --cron @yearly`); err != nil {
		return err
	}
	stop, err := sh.serve(ctx, "echo $$ >pid; "+synvaultServe, synvaultReady)
	if err != nil {
		return err
	}
	defer stop()

	// Fields 14 and 15 of stat are user and system time, in hundredths of a second.
	if _, err := sh.run(ctx, fmt.Sprintf(`cd "/proc/$(cat pid)"
		ticks() { awk '{print $14 + $15}' stat; }
		before=$(ticks); sleep %.0f
		echo $(($(ticks) - before)) "$(awk '/^VmRSS/ {print $2}' status)" >"$OLDPWD/used"`, idleFor.Seconds())); err != nil {
		return err
	}
	used, err := os.ReadFile(filepath.Join(sh.dir, "used"))
	if err != nil {
		return err
	}
	var ticks, kibibytes uint64
	if _, err := fmt.Sscan(string(used), &ticks, &kibibytes); err != nil {
		return err
	}
	memory, percent := size(kibibytes<<10), float64(ticks)/idleFor.Seconds()
	fmt.Fprintf(r.out, "\n### An idle server, over %s\n\n", idleFor)
	printGoal(r.out, memory < idleMemoryGoal, "%s of memory; the goal is under %s", memory, idleMemoryGoal)
	printGoal(r.out, percent < idleCPUGoal, "%.2f%% of a core; the goal is under %d%%", percent, idleCPUGoal)
	return nil
}
