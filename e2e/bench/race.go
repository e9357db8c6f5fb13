package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"
)

// rig is what every group works with.
type rig struct {
	synvault string
	// dir holds the inputs, and a folder for each entrant.
	dir    string
	size   size
	rounds int
	out    io.Writer
	// env is added to that of every script.
	env []string
}

// entrant is one way to do a race's work. Its scripts run in a [shell].
type entrant struct {
	name string
	// setUp runs once. Then each round runs before, timed and after, of which
	// only timed counts. It is for after to prove that the work was done.
	setUp, before, timed, after string
	// server, if set, runs through all the rounds, which wait for ready to succeed.
	server, ready string
}

// goal compares synvault with the fastest of some rivals.
type goal struct {
	rivals []entrant
	// paired compares each interface with the rival in the same place instead.
	paired bool
	// speed is how many times as fast synvault should be. With none, the rival
	// only shows what the machine can do.
	speed float64
	// size, if set, is the most that it should store, as a multiple of theirs.
	size float64
	// memory, if set, is the most that it should use.
	memory size
}

// race is one piece of work, done by synvault and by its rivals.
type race struct {
	title string
	// input is the file that scripts know as $INPUT.
	input string
	// ours holds one entrant for each interface, and every goal applies to each.
	ours  []entrant
	goals []goal
}

// result is how an entrant did.
type result struct {
	name         string
	times, busy  []time.Duration
	peak, stored size
}

func (r result) median() time.Duration { return median(r.times) }

// cores is how many were at work. A race that keeps them all busy gets quicker
// only by doing less.
func (r result) cores() float64 { return float64(median(r.busy)) / float64(r.median()) }

func median(times []time.Duration) time.Duration {
	sorted := slices.Sorted(slices.Values(times))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// with returns a rig whose scripts also have the given variables.
func (r *rig) with(env ...string) *rig {
	extended := *r
	extended.env = slices.Concat(r.env, env)
	return &extended
}

// run holds the race and prints its outcome.
func (r *rig) run(ctx context.Context, race race) error {
	entrants := slices.Clone(race.ours)
	for _, goal := range race.goals {
		entrants = append(entrants, goal.rivals...)
	}
	results, err := r.measure(ctx, race.input, r.rounds, entrants...)
	if err != nil {
		return err
	}
	report(r.out, race, results)
	return nil
}

// measure times the entrants in turn, each round starting with the next one so
// that none always follows the same neighbour.
func (r *rig) measure(ctx context.Context, input string, rounds int, entrants ...entrant) (_ []result, err error) {
	dir, err := os.MkdirTemp(r.dir, "race-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()

	shells, results := make([]shell, len(entrants)), make([]result, len(entrants))
	for i, e := range entrants {
		results[i].name = e.name
		if shells[i], err = r.newShell(dir, input); err != nil {
			return nil, err
		}
		if _, err := shells[i].run(ctx, e.setUp); err != nil {
			return nil, err
		}
		if e.server != "" {
			stop, err := shells[i].serve(ctx, e.server, e.ready)
			if err != nil {
				return nil, err
			}
			defer stop()
		}
	}
	for round := range rounds {
		for turn := range entrants {
			i := (round + turn) % len(entrants)
			if err := results[i].add(ctx, shells[i], entrants[i]); err != nil {
				return nil, fmt.Errorf("%s: %w", entrants[i].name, err)
			}
		}
	}
	return results, nil
}

// add runs one round of an entrant.
func (r *result) add(ctx context.Context, sh shell, e entrant) error {
	// Without the sync one entrant would pay for another's dirty pages.
	if _, err := sh.run(ctx, e.before+"\nsync"); err != nil {
		return err
	}
	used, err := sh.run(ctx, e.timed)
	if err != nil {
		return err
	}
	r.times, r.busy, r.peak = append(r.times, used.elapsed), append(r.busy, used.busy), max(r.peak, used.peak)
	if r.stored, err = sh.stored(); err != nil {
		return err
	}
	_, err = sh.run(ctx, e.after)
	return err
}
