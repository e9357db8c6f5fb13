package freeze

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v7"
	"github.com/gofrs/flock"

	"github.com/synvault/synvault/internal/source/vm/hypervisor"
)

// Command is the argument with which synvault starts itself as a watchdog. The
// program must answer it by calling [Watch].
const Command = "freeze-watchdog"

const (
	// thawLimit ends a watchdog whose guest never answers again. The intent
	// stays, so the next start of synvault takes over.
	thawLimit     = 24 * time.Hour
	retryInterval = time.Second
	// reasonLength bounds text that the guest had a say in.
	reasonLength = 300
)

// order is what a watchdog reads first. The end of its input then means "thaw".
type order struct {
	Freezer Freezer
	Guest   hypervisor.Domain
	// ThawOnly asks it to finish what an earlier watchdog began.
	ThawOnly bool
}

// report is written once when the snapshot can be taken and, if the guest was
// frozen for it, again after the first attempt to thaw.
type report struct {
	// Problem says why the snapshot is not quiesced.
	Problem string
	Frozen  time.Duration
}

func problem(format string, args ...any) report {
	return report{Problem: fmt.Sprintf("%.*s", reasonLength, fmt.Sprintf(format, args...))}
}

// Watch is the whole life of a watchdog process. It returns nil once the guest
// is known not to be frozen by synvault.
func Watch(in io.Reader, out io.Writer) error {
	// A signal only hurries the thaw. SIGPIPE comes of reporting to a dead parent.
	stopped, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()

	var o order
	if err := json.NewDecoder(in).Decode(&o); err != nil {
		return fmt.Errorf("this command is for synvault's own use: %w", err)
	}
	released, release := context.WithCancel(context.Background())
	go func() {
		_, _ = io.Copy(io.Discard, in)
		release()
	}()
	w := watchdog{
		order: o, stopped: stopped, released: released,
		agent:  hypervisor.Agent{Client: o.Freezer.Libvirt, Domain: o.Guest.UUID, Timeout: o.Freezer.AgentTimeout},
		intent: o.Freezer.intent(o.Guest.UUID),
		tell:   func(r report) { _ = json.NewEncoder(out).Encode(r) }, // the thaw goes on with nobody listening
	}
	return w.run(context.Background())
}

type watchdog struct {
	order
	agent             hypervisor.Agent
	intent            string
	stopped, released context.Context
	tell              func(report)
}

func (w watchdog) run(ctx context.Context) error {
	lock := flock.New(w.intent + ".lock")
	defer lock.Close()
	waiting, cancel := context.WithTimeout(w.stopped, w.Freezer.AgentTimeout)
	defer cancel()
	_, lockErr := lock.TryLockContext(waiting, retryInterval/10)
	_, statErr := os.Stat(w.intent)
	unfinished := statErr == nil

	switch {
	case w.ThawOnly && lockErr != nil:
		return fmt.Errorf("another watchdog is at work: %w", lockErr)
	case w.ThawOnly && !unfinished:
		return nil
	case w.ThawOnly:
		return w.ensureThawed(ctx)
	case lockErr != nil:
		w.tell(problem("an earlier freeze of the guest has not ended"))
		return nil
	case unfinished && w.thawOnce(ctx) != nil:
		w.tell(problem("an earlier freeze of the guest has not ended"))
		return w.ensureThawed(ctx)
	}
	return w.freeze(ctx)
}

func (w watchdog) freeze(ctx context.Context) error {
	if err := w.checkAgent(ctx); err != nil {
		w.tell(problem("%v", err))
		return nil
	}
	if w.released.Err() != nil {
		return nil
	}
	// No sync: whatever loses the page cache also ends the guest.
	if err := os.WriteFile(w.intent, []byte(w.Guest.Name), 0o600); err != nil {
		w.tell(problem("the intent to freeze could not be recorded: %v", err))
		return nil
	}
	began := time.Now()
	switch count, err := w.agent.Freeze(ctx); {
	case err != nil:
		w.tell(problem("the freeze failed: %v", err))
	case count < 1:
		w.tell(problem("the guest has no filesystem that can be frozen"))
	default:
		w.tell(report{})
		outcome := w.hold(ctx)
		outcome.Frozen = time.Since(began)
		w.tell(outcome)
		if outcome.Problem == "" {
			return os.Remove(w.intent)
		}
	}
	return w.ensureThawed(ctx)
}

func (w watchdog) checkAgent(ctx context.Context) error {
	if err := w.agent.Ping(ctx); err != nil {
		return fmt.Errorf("no guest agent answers: %w", err)
	}
	switch frozen, err := w.agent.Frozen(ctx); {
	case err != nil:
		return fmt.Errorf("the guest agent cannot freeze: %w", err)
	case frozen:
		// Its thaw could come at any moment, and ours would spoil its snapshot.
		return errors.New("something else has frozen the guest")
	}
	return nil
}

// hold waits for the snapshot, thaws, and judges whether the guest was frozen throughout.
func (w watchdog) hold(ctx context.Context) report {
	var early report
	select {
	case <-w.released.Done():
	case <-w.stopped.Done():
		early = problem("the guest was thawed early, because synvault was told to stop")
	case <-time.After(w.Freezer.Limit):
		early = problem("the guest was thawed after %s, before the snapshot was done", w.Freezer.Limit)
	}
	switch count, err := w.agent.Thaw(ctx); {
	case err != nil:
		return problem("the thaw failed: %v", err)
	case count < 1:
		return problem("the guest did not stay frozen until the snapshot was done")
	}
	return early
}

func (w watchdog) ensureThawed(ctx context.Context) error {
	_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, w.thawOnce(ctx) },
		backoff.WithBackOff(backoff.NewConstantBackOff(retryInterval)), backoff.WithMaxElapsedTime(thawLimit))
	return backoff.LastError(err)
}

// thawOnce clears the intent if it can see the guest thawed or gone. An agent
// takes one command at a time, so no earlier freeze can follow its answer.
func (w watchdog) thawOnce(ctx context.Context) error {
	state, err := w.Freezer.Libvirt.State(ctx, w.Guest.UUID)
	if errors.Is(err, hypervisor.ErrNoDomain) || state == hypervisor.ShutOff && err == nil {
		return os.Remove(w.intent)
	}
	_, _ = w.agent.Thaw(ctx) // Windows fails a thaw that it has done, so only the status counts
	switch frozen, err := w.agent.Frozen(ctx); {
	case err != nil:
		return err
	case frozen:
		return errors.New("the guest is still frozen")
	}
	return os.Remove(w.intent)
}
