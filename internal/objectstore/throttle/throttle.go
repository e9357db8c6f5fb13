// Package throttle limits how fast bytes go to and from a store.
package throttle

import (
	"context"
	"io"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/synvault/synvault/internal/objectstore"
)

// stepsPerSecond makes traffic smooth enough to share a link with people.
const stepsPerSecond = 20

// Limits is a set of named limits. Its zero value is ready for use.
type Limits struct {
	limiters sync.Map
}

// Apply returns the store under the named limit, which all stores of that name
// share, for reads and writes together. A limit of 0 is none.
func (l *Limits) Apply(store objectstore.Store, name string, bytesPerSecond int64) objectstore.Store {
	if bytesPerSecond <= 0 {
		return store
	}
	step := int(max(1, bytesPerSecond/stepsPerSecond))
	shared, _ := l.limiters.LoadOrStore(name, rate.NewLimiter(rate.Limit(bytesPerSecond), step))
	limiter := shared.(*rate.Limiter)
	limiter.SetLimit(rate.Limit(bytesPerSecond))
	limiter.SetBurst(step)
	return limited{store, limiter}
}

type limited struct {
	objectstore.Store
	limiter *rate.Limiter
}

func (l limited) Open(ctx context.Context, ref objectstore.Ref, offset, length int64) (io.ReadCloser, error) {
	r, err := l.Store.Open(ctx, ref, offset, length)
	if err != nil {
		return nil, err
	}
	return reader{r, ctx, l.limiter}, nil
}

func (l limited) Create(ctx context.Context, key string, r io.Reader) (objectstore.Object, error) {
	return l.Store.Create(ctx, key, reader{io.NopCloser(r), ctx, l.limiter})
}

func (l limited) WritePart(ctx context.Context, upload objectstore.Upload, part objectstore.Part) error {
	open := part.Open
	part.Preview = open
	part.Open = func() (io.ReadCloser, error) {
		r, err := open()
		if err != nil {
			return nil, err
		}
		return reader{r, ctx, l.limiter}, nil
	}
	return l.Store.WritePart(ctx, upload, part)
}

type reader struct {
	io.ReadCloser
	ctx     context.Context
	limiter *rate.Limiter
}

func (r reader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p[:min(len(p), r.limiter.Burst())])
	// An edit may have lowered the limit during the read.
	wait := r.limiter.ReserveN(time.Now(), min(n, r.limiter.Burst()))
	if !wait.OK() || wait.Delay() == 0 {
		return n, err
	}
	select {
	case <-time.After(wait.Delay()):
		return n, err
	case <-r.ctx.Done():
		return 0, context.Cause(r.ctx)
	}
}
