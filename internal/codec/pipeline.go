package codec

import (
	"context"
	"io"
	"sync"
)

// A stage turns all of src into dst.
type stage func(dst, src *link) error

// pipeline runs each stage on a goroutine of its own. Its reader feeds the
// first stage while waiting for the last, so nothing else touches the source
// and Close never has to wait for it.
type pipeline struct {
	source      io.Reader
	first, last *link
	drained     bool

	ctx     context.Context
	fail    context.CancelCauseFunc
	running sync.WaitGroup
}

func start(source io.Reader, stages []stage) *pipeline {
	p := &pipeline{source: source}
	p.ctx, p.fail = context.WithCancelCause(context.Background())
	p.first = newLink(p.ctx)
	p.last = p.first
	for _, run := range stages {
		src, dst := p.last, newLink(p.ctx)
		p.running.Go(func() {
			if err := run(dst, src); err != nil {
				p.fail(err)
				return
			}
			dst.end()
		})
		p.last = dst
	}
	return p
}

func (p *pipeline) Read(b []byte) (int, error) {
	if err := p.await(); err != nil {
		return 0, err
	}
	return p.last.Read(b)
}

// await feeds the first stage until the last has bytes to give.
func (p *pipeline) await() error {
	for len(p.last.unread) == 0 {
		if err := context.Cause(p.ctx); err != nil {
			return err
		}
		room := p.first.room
		if p.drained {
			room = nil
		}
		select {
		case c, more := <-p.last.full:
			if !more {
				return io.EOF
			}
			p.last.hold(c)
		case <-room:
			p.feed()
		case <-p.ctx.Done():
		}
	}
	return nil
}

func (p *pipeline) feed() {
	buffer := buffers.Get().(*buffer)
	n, err := p.source.Read(buffer[:])
	if err != nil && err != io.EOF {
		p.fail(err)
		return
	}
	p.first.full <- chunk{buffer, n}
	if p.drained = err == io.EOF; p.drained {
		p.first.end()
	}
}

func (p *pipeline) Close() error {
	p.fail(io.ErrClosedPipe)
	p.running.Wait()
	return nil
}
