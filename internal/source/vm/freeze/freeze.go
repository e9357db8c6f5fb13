// Package freeze holds a guest's filesystems still for a snapshot, and sees to
// it that they are thawed.
//
// Both the freeze and the thaw are the work of a watchdog: a second process
// that thaws when its input ends, which happens when the snapshot is done and
// just as well when synvault is killed. It records its intent in a file first,
// so if it is killed too, the next watchdog finishes the job.
package freeze

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/uuid"

	"github.com/synvault/synvault/internal/source/vm/hypervisor"
)

// Freezer freezes the guests of one host.
type Freezer struct {
	Libvirt hypervisor.Client
	// Dir holds a file for each guest that may be frozen.
	Dir string
	// AgentTimeout is how long a guest has to answer.
	AgentTimeout time.Duration
	// Limit is how long a frozen guest waits for its snapshot.
	Limit time.Duration
}

// Outcome is how a freeze went.
type Outcome struct {
	// Problem is empty only if the guest was frozen for all of the work.
	Problem string
	// Frozen is the time from asking for the freeze to the answer to the thaw.
	Frozen time.Duration
	// Stuck is set if the guest may still be frozen. A watchdog keeps trying.
	Stuck bool
}

// Around freezes the guest, calls work and thaws. If the guest could not be
// frozen, work is told why. Around fails only if work does or ctx ends.
func (f Freezer) Around(ctx context.Context, guest hypervisor.Domain, work func(problem string) error) (Outcome, error) {
	dog, err := start(order{Freezer: f, Guest: guest})
	if err != nil {
		outcome := Outcome{Problem: fmt.Sprintf("the thaw watchdog did not start: %v", err)}
		return outcome, work(outcome.Problem)
	}
	last := dog.next(ctx)
	if err = context.Cause(ctx); err == nil {
		err = work(last.Problem)
	}
	dog.release()

	// A cancelled run does not wait: the watchdog needs nothing more from it.
	waiting, cancel := context.WithTimeout(ctx, f.patience())
	defer cancel()
	if last.Problem == "" {
		last = dog.next(waiting)
	}
	if dog.wait(waiting) != nil && dog.ended() {
		_ = f.Thaw(ctx, guest) // the intent tells below how it went
	}
	_, intentErr := os.Stat(f.intent(guest.UUID))
	return Outcome{Problem: last.Problem, Frozen: last.Frozen, Stuck: intentErr == nil}, err
}

// Pending lists the guests that may be frozen.
func (f Freezer) Pending() ([]hypervisor.Domain, error) {
	entries, err := os.ReadDir(f.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var guests []hypervisor.Domain
	for _, entry := range entries {
		id, err := uuid.Parse(entry.Name())
		if err != nil {
			continue
		}
		if name, err := os.ReadFile(f.intent(id)); err == nil {
			guests = append(guests, hypervisor.Domain{Name: string(name), UUID: id})
		}
	}
	return guests, nil
}

// Thaw finishes the work of a watchdog that died. If it fails for lack of an
// answer, a new watchdog keeps trying.
func (f Freezer) Thaw(ctx context.Context, guest hypervisor.Domain) error {
	dog, err := start(order{Freezer: f, Guest: guest, ThawOnly: true})
	if err != nil {
		return err
	}
	dog.release()
	waiting, cancel := context.WithTimeoutCause(ctx, f.patience(), errors.New("its agent does not answer"))
	defer cancel()
	err = dog.wait(waiting)
	if dog.ended() && err != nil {
		return fmt.Errorf("another watchdog is still at work, or this one died: %w", err)
	}
	return err
}

// patience is how long a caller waits for a thaw before it leaves the watchdog to it.
func (f Freezer) patience() time.Duration { return f.AgentTimeout + startAllowance }

func (f Freezer) intent(guest uuid.UUID) string { return filepath.Join(f.Dir, guest.String()) }
