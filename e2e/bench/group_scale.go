package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/nats-io/nats.go/jetstream"
)

const largeFleet = 1000

// hasAllPoints proves that a catalog of the large fleet is whole.
var hasAllPoints = fmt.Sprintf(`[ "$("$SYNVAULT" points data-0999 --json | grep -c manifest_path)" = %d ]`, nights)

func init() { groups["scale"] = largeCatalog }

// fleet is a state directory with a made-up past.
type fleet struct {
	state        string
	jobs, events int
}

func (r *rig) fleet(ctx context.Context, jobs int) (fleet, error) {
	f := fleet{state: filepath.Join(r.dir, fmt.Sprint("fleet-", jobs)), jobs: jobs}
	err := withLog(f.state, func(js jetstream.JetStream) (err error) {
		f.events, err = writeFleetLog(ctx, js, jobs)
		return err
	})
	return f, err
}

// entrant runs a script on the fleet, whose catalog is up to date by then.
func (f fleet) entrant(name, timed string) entrant {
	return entrant{name: name, setUp: fmt.Sprintf(`ln -s %q state; "$SYNVAULT" repo list`, f.state), timed: withCall + timed}
}

// asking is [fleet.entrant] with a server. The repositories are made up too, so
// that runs only a catalog.
func (f fleet) asking(timed string) entrant {
	e := f.entrant(humanize.Comma(int64(f.jobs))+" jobs", timed)
	e.server, e.ready = `exec "$SYNVAULT" serve --services catalog --listen "$ADDRESS" >serve.log 2>&1`, synvaultReady
	return e
}

// largeCatalog compares a large fleet's answers with those of a tenth of it.
func largeCatalog(ctx context.Context, r *rig) error {
	small, err := r.fleet(ctx, largeFleet/10)
	if err != nil {
		return err
	}
	large, err := r.fleet(ctx, largeFleet)
	if err != nil {
		return err
	}
	written := time.Now()
	compare := func(what string, longest float64, ours, rival entrant) race {
		return race{
			title: fmt.Sprintf("%s, with %d points a job", what, nights),
			ours:  []entrant{ours}, goals: []goal{{rivals: []entrant{rival}, speed: 1 / longest}},
		}
	}
	ask := func(what, script string) race { return compare(what, 1.5, large.asking(script), small.asking(script)) }
	const start = `"$SYNVAULT" repo list`
	quick := *r
	quick.rounds *= 5
	for _, race := range []race{
		ask("A page of points", `call '/v1/backup/restore-points?newest_first=true' | grep -q '"next"'`),
		ask("Status", `"$SYNVAULT" status | grep -q protected`),
		ask("The console's first page", `call / | grep -c data-0000`),
	} {
		if err := quick.run(ctx, race); err != nil {
			return err
		}
	}

	// At start NATS reads the events of the last two minutes, which is all of these.
	time.Sleep(time.Until(written.Add(2 * time.Minute)))
	if err := quick.run(ctx, compare("Start-up", 3, large.entrant("1,000 jobs", start), small.entrant("100 jobs", start))); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	rebuild := large.entrant("a rebuild", start)
	rebuild.before, rebuild.after = "rm -r state/catalog", hasAllPoints
	err = r.run(ctx, race{
		title: fmt.Sprintf("Catalog rebuild from %s events", humanize.Comma(int64(large.events))),
		ours:  []entrant{rebuild},
		goals: []goal{{speed: 1.0 / 3, memory: memoryGoal, rivals: []entrant{large.entrant("reading them", fmt.Sprintf("%q -read-log state", self))}}},
	})
	if err != nil {
		return err
	}
	return large.rebuildBesideTheBus(ctx, r)
}

// rebuildBesideTheBus tells the memory of synvault's own services from that of
// NATS, which runs in another process here.
func (f fleet) rebuildBesideTheBus(ctx context.Context, r *rig) error {
	e := f.entrant("rebuild with NATS in another process", `export SYNVAULT_STATE=$PWD/beside SYNVAULT_CONFIG=$PWD/beside.toml
		"$SYNVAULT" serve --json --services catalog --listen 127.0.0.1:0 >ready &
		until [ -s ready ]; do kill -0 $!; sleep 0.1; done
		`+hasAllPoints+`; kill $!; wait`)
	e.setUp += `
		password=$(openssl rand -hex 16)
		printf '[bus]\npassword = "%s"\nlisten = "%s"\n' "$password" "$ADDRESS" >>synvault.toml
		printf '[bus]\npassword = "%s"\nurl = "nats://%s"\n' "$password" "$ADDRESS" >beside.toml`
	e.server, e.ready = `exec "$SYNVAULT" serve --services catalog --listen 127.0.0.1:0 >serve.log 2>&1`, synvaultReady
	return r.weigh(ctx, "Peak memory of a rebuild, from one round", "", e)
}
