package coordinator

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// haltLimit bounds the last word of an attempt whose own context has ended.
const haltLimit = 10 * time.Second

// underFlag raises the flag for the length of work, and leaves it up if that fails.
func (c *Coordinator) underFlag(ctx context.Context, cluster *cluster, fingerprint string, work func(events.Attempt) error) error {
	attempt := events.Attempt{Cluster: cluster.name, ID: events.NewTaskID()}
	raise := state.RaiseFlag{Attempt: attempt, Worker: c.Worker, Backup: fingerprint}
	if holder := c.knownFlag(cluster.name); holder.Restoring && c.Dead(holder.Worker) {
		raise.Dead = holder.Worker
	}
	if err := c.Log.Execute(ctx, raise); err != nil {
		return err
	}
	err := work(attempt)
	if err == nil {
		if err = c.Log.Execute(ctx, state.LowerFlag{Attempt: attempt}); err == nil {
			return nil
		}
	}

	failure := events.AsError(cmp.Or(context.Cause(ctx), err), events.CodeRestoreFailed)
	ctx, cancel := context.WithTimeout(c.life, haltLimit)
	defer cancel()
	if err := c.Log.Execute(ctx, state.HaltRestore{Attempt: attempt, Error: failure}); err != nil {
		c.Logger.Warn("could not record that a restore halted", "cluster", cluster.name, "error", err)
	}
	return fmt.Errorf("%w; %s", failure, c.knownFlag(cluster.name).Advice())
}

// claim keeps every other attempt of this process away from the cluster.
func (c *cluster) claim() (release func(), err error) {
	if !c.restoring.TryLock() {
		return nil, events.Errorf(events.CodeRestoreRefused, "cluster %s is being restored; wait until that ends", c.name)
	}
	return c.restoring.Unlock, nil
}

// resume gives up on a halted restore: it lowers the flag, if that is up, and
// runs the start hook.
func (c *Coordinator) resume(ctx context.Context, name string, force bool) (state.ClusterFlag, error) {
	cluster, err := c.cluster(name)
	if err != nil {
		return state.ClusterFlag{}, err
	}
	release, err := cluster.claim()
	if err != nil {
		return state.ClusterFlag{}, err
	}
	defer release()
	flag, err := c.flag(ctx, cluster)
	if err != nil {
		return flag, err
	}
	if flag.PartlyLoaded != "" && !force {
		return flag, events.Errorf(events.CodeRestoreRefused,
			"only --force resumes on partitions that may not belong together: %s", flag.Advice())
	}
	if flag.Restoring {
		if err := c.underFlag(c.life, cluster, flag.Backup, func(events.Attempt) error { return nil }); err != nil {
			return flag, err
		}
	}
	if err := cluster.hook(c.life, "start", cluster.Start); err != nil {
		return flag, events.AsError(err, events.CodeRestoreFailed)
	}
	return c.knownFlag(cluster.name), nil
}
