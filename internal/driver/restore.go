package driver

import (
	"context"
	"errors"
	"io"
	"sync"

	"filippo.io/age"

	"github.com/synvault/synvault/internal/codec"
	"github.com/synvault/synvault/internal/digest"
	"github.com/synvault/synvault/internal/repository"
	"github.com/synvault/synvault/internal/source"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/internal/transfer"
	"github.com/synvault/synvault/pkg/events"
)

// Restores is the role of a host in restores and drills.
type Restores struct {
	Process
	Targets map[events.SourceKind]source.Target
}

// Perform feeds a point's streams to its target.
func (r Restores) Perform(ctx context.Context, task state.Task) (events.Result, error) {
	request, _ := r.Request(task.ID).(events.RestoreRequested)
	target, err := handlerFor(r.Targets, request.Point.Source.Kind)
	if err != nil {
		return events.Result{}, err
	}
	reading := &reading{task: task, meter: r.Meter(task.ID, 0)}
	if reading.identities, err = r.unseal(request.SealedIdentity); err != nil {
		return events.Result{}, err
	}
	if _, err := r.AwaitOther(ctx, task.ID, func(t state.Task) bool { return t.Prepared }); err != nil {
		return events.Result{}, err
	}
	reading.plan = r.Log.Read(func(s state.State) events.Plan { return s.Plan(task.ID) })
	if reading.session, err = r.Staging.Begin(ctx, r.Bus, task); err != nil {
		return events.Result{}, err
	}
	defer reading.session.Close()

	result, err := target.Restore(ctx, source.Restore{RestoreRequested: request, Plan: reading.plan, Read: reading.read})
	result.Bytes, result.Findings = reading.meter.Bytes(), reading.findings
	if err != nil && len(result.Findings) > 0 {
		// Whatever the target made of it, the cause is the damage.
		err = events.Errorf(events.CodeDamaged, "%w", err)
	}
	return result, err
}

// Settle removes what the restore left unplaced, and clears staging.
func (r Restores) Settle(ctx context.Context, task state.Task) (warnings []string, err error) {
	request, _ := r.Request(task.ID).(events.RestoreRequested)
	if target, found := r.Targets[request.Point.Source.Kind]; found {
		warnings, err = target.Discard(ctx, request)
	}
	return warnings, errors.Join(err, r.clearStaging(ctx, task.ID))
}

func (r Restores) unseal(sealed []byte) ([]age.Identity, error) {
	if len(sealed) == 0 {
		return nil, nil
	}
	keyFile, err := r.Key.Open(sealed)
	if err != nil {
		return nil, events.Errorf(events.CodeKeyRequired, "the host restarted and so forgot the key; ask for the restore again")
	}
	return codec.ParseIdentities(keyFile)
}

// reading is a restore whose plan is known.
type reading struct {
	task       state.Task
	plan       events.Plan
	session    *transfer.Session
	identities []age.Identity
	meter      *Meter

	mu       sync.Mutex
	findings []events.Finding
}

func (r *reading) read(ctx context.Context, link events.Link, consume func(io.Reader) error) error {
	stream, index, found := r.plan.Find(link)
	if !found {
		return events.Errorf(events.CodeInternal, "%s is not part of the restore", link.Stream.File)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	hashed := digest.NewReader(r.meter.Reader(ctx, link.Stream.Dataset, r.session.Receive(ctx, stream, index, link.Stream.Bytes)))
	defer hashed.Close()

	stored := &exclusive{reader: hashed}
	consumed := decodeInto(consume, stored, link.Encoding, r.identities)
	if code := events.CodeOf(consumed); ctx.Err() != nil || code == events.CodeKeyRequired || code == events.CodeWrongKey {
		return consumed
	}

	// A consumer that failed may have choked on damage, which only the digest
	// of the whole stream can name.
	damage := stored.drain()
	if damage == nil {
		damage = repository.CheckDigest(r.plan.Manifest.JobID, link, hashed)
	}
	if events.CodeOf(damage) == events.CodeDamaged {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.findings = append(r.findings, events.Finding{
			PointID: link.RunID, RepositoryID: r.task.RepositoryID, Condition: events.Damaged, Problem: damage.Error(),
		})
	}
	if damage != nil {
		return damage
	}
	return consumed
}

func decodeInto(consume func(io.Reader) error, stored io.Reader, encoding events.Encoding, identities []age.Identity) error {
	if encoding.Suffix() == "" {
		return consume(stored)
	}
	plain, err := codec.Decode(stored, encoding, identities)
	if err != nil {
		return err
	}
	defer plain.Close()
	return consume(plain)
}

// exclusive lets a stream be taken back from a consumer whose goroutines may
// still be reading it.
type exclusive struct {
	mu      sync.Mutex
	reader  *digest.Reader
	drained bool
}

func (e *exclusive) Read(p []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.drained {
		return 0, io.ErrClosedPipe
	}
	return e.reader.Read(p)
}

func (e *exclusive) WriteTo(w io.Writer) (int64, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.reader.WriteTo(w)
}

func (e *exclusive) drain() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.drained = true
	_, err := e.reader.WriteTo(io.Discard)
	return err
}
