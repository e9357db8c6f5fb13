package console

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/zfs"
)

type pickPointPage struct {
	listing[app.RestorePoint]
	picker[app.RestorePoint]
}

func (c *console) pickPoint(r *http.Request) (p pickPointPage, err error) {
	p.listing, err = c.points(r)
	for _, point := range p.Items {
		whyNot := point.Problem
		if slices.ContainsFunc(point.Copies, func(other app.Replica) bool { return other.Problem == "" }) {
			whyNot = ""
		}
		p.add(point, point.ID.Short()+" of "+point.Job, whyNot)
	}
	return p, err
}

type destination struct {
	Pools poolPicker
	Name  string
}

func (c *console) destination(r *http.Request) (destination, error) {
	point, err := c.app.GetPoint(r.Context(), app.PointRef{ID: r.FormValue("point")})
	if err != nil {
		return destination{}, err
	}
	job, err := c.app.GetJob(r.Context(), app.Ref{ID: string(point.JobID)})
	if err != nil {
		return destination{}, err
	}
	sources, err := c.app.ListSources(r.Context(), app.SourceFilter{})
	origin, pools := showPoint(point).Origin, c.pools(sources, events.Restorer)
	// The source's own pool comes before another of its host's.
	for _, pool := range pools.Options {
		if pool.Host == job.Host && (pools.Picked.Host != job.Host || pool.Name == zfs.Pool(origin.Name)) {
			pools.Picked = pool
		}
	}
	return destination{Pools: pools, Name: sources.NameForRestore(origin)}, err
}

func (c *console) start(r *http.Request, restore app.Restore) (outcome, error) {
	return started(c.app.Restore(r.Context(), app.RestoreInput{Body: restore}))
}

func (c *console) restore(r *http.Request) (outcome, error) {
	f := &form{Request: r}
	restore := app.Restore{Selection: selection(r, r.PathValue("id")), Name: f.text("name")}
	restore.Host, restore.Pool = pickedPool(f)
	if err := cmp.Or(f.err, f.confirmed(restore.Name)); err != nil {
		return outcome{}, err
	}
	return c.start(r, restore)
}

func (c *console) drill(r *http.Request) (outcome, error) {
	return c.start(r, app.Restore{Selection: selection(r, r.PathValue("id")), Drill: true})
}

// dryRun reports on a cluster's restore. Whether to replace data is asked after it.
func (c *console) dryRun(r *http.Request) (outcome, error) {
	return c.start(r, app.Restore{Selection: selection(r, r.PathValue("id")), Name: r.FormValue("cluster"), DryRun: true, Force: true})
}

// restoreCluster does what a dry run has reported on.
func (c *console) restoreCluster(r *http.Request) (outcome, error) {
	trial, err := c.task(r)
	if err != nil {
		return outcome{}, err
	}
	if trial.Trial == nil {
		return outcome{}, events.Errorf(events.CodeInvalid, "a cluster is restored only after a good dry run of the point")
	}
	f := form{Request: r}
	if err := f.confirmed(trial.Restored.Name); err != nil {
		return outcome{}, err
	}
	return c.start(r, app.Restore{
		Selection: selection(r, string(trial.RestorePointID)), Host: trial.Host, Name: trial.Restored.Name, Force: f.checked("force"),
	})
}
