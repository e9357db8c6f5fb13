package sendstream

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
)

const (
	// A batch is full at this many bytes of blocks or of payloads, or this many changes.
	batchBytes   = 1 << 20
	batchChanges = 4096
	// flightBytes bounds the batches under way. A larger one goes alone.
	flightBytes = 8 << 20
)

// pipeline gathers changes into batches, decompresses several batches at once,
// and applies them to the disk in order.
type pipeline struct {
	disk Disk
	// extent is the end of the furthest write. Beyond it there is nothing to zero.
	extent int64

	filling *batch
	// turn is closed once every batch so far is on the disk.
	turn   chan struct{}
	flight *semaphore.Weighted
	group  *errgroup.Group
	failed context.Context
}

// batch is changes, with their blocks side by side so that neighbours on the
// disk take one write.
type batch struct {
	changes          []change
	blocks, payloads []byte
}

type change struct {
	offset, length int64
	// zero is set for a free, and for a block that turns out to be all zeros.
	zero bool
	// blockAt and payloadAt are indexes into the batch. A block that was not
	// compressed has no payload there.
	blockAt, payloadAt, payloadEnd int
	compression                    Compression
}

var batches = sync.Pool{New: func() any { return new(batch) }}

func newBatch() *batch {
	b := batches.Get().(*batch)
	b.changes, b.blocks, b.payloads = b.changes[:0], b.blocks[:0], b.payloads[:0]
	return b
}

func newPipeline(disk Disk) *pipeline {
	p := &pipeline{disk: disk, filling: newBatch(), turn: make(chan struct{}), flight: semaphore.NewWeighted(flightBytes)}
	p.group, p.failed = errgroup.WithContext(context.Background())
	close(p.turn)
	return p
}

func (p *pipeline) free(offset, length int64) error {
	return p.add(change{offset: offset, length: length, zero: true})
}

// write adds the block whose record r has just given.
func (p *pipeline) write(r *Reader, record Record) (err error) {
	b := p.filling
	c := change{offset: int64(record.Offset), length: int64(record.Length), blockAt: len(b.blocks), payloadAt: len(b.payloads)}
	if record.Compression.none() && record.PayloadBytes == c.length {
		b.blocks, err = r.AppendPayload(b.blocks)
	} else {
		c.compression = cmp.Or(record.Compression, Off)
		b.blocks = extend(b.blocks, int(c.length))
		b.payloads, err = r.AppendPayload(b.payloads)
	}
	if c.payloadEnd = len(b.payloads); err != nil {
		return err
	}
	return p.add(c)
}

func (p *pipeline) add(c change) error {
	b := p.filling
	if b.changes = append(b.changes, c); len(b.changes) < batchChanges && b.size() < batchBytes {
		return nil
	}
	return p.launch()
}

func (p *pipeline) launch() error {
	b, turn, done := p.filling, p.turn, make(chan struct{})
	weight := int64(min(max(b.size(), batchBytes), flightBytes))
	if err := p.flight.Acquire(p.failed, weight); err != nil {
		return err
	}
	p.filling, p.turn = newBatch(), done
	p.group.Go(func() error {
		defer p.flight.Release(weight)
		defer batches.Put(b)
		if err := b.decompress(); err != nil {
			return err
		}
		select {
		case <-turn:
		case <-p.failed.Done():
			return nil
		}
		if err := p.apply(b); err != nil {
			return err
		}
		close(done)
		return nil
	})
	return nil
}

// close applies what is left, and returns the first failure of any batch.
func (p *pipeline) close() error {
	_ = p.launch() // it fails only if a batch has
	return p.group.Wait()
}

func (p *pipeline) apply(b *batch) (err error) {
	for rest := b.changes; len(rest) > 0 && err == nil; {
		run := rest[0]
		for rest = rest[1:]; len(rest) > 0 && run.leadsTo(rest[0]); rest = rest[1:] {
			run.length += rest[0].length
		}
		if !run.zero {
			_, err = p.disk.WriteAt(b.block(run), run.offset)
			p.extent = max(p.extent, run.offset+run.length)
		} else if length := min(run.length, p.extent-run.offset); length > 0 {
			err = p.disk.Zero(run.offset, length)
		}
	}
	return err
}

func (c change) leadsTo(next change) bool {
	return c.zero == next.zero && c.offset+c.length == next.offset
}

func (b *batch) size() int { return max(len(b.blocks), len(b.payloads)) }

func (b *batch) block(c change) []byte { return slices.Clip(b.blocks[c.blockAt:][:c.length]) }

func (b *batch) decompress() error {
	for i, c := range b.changes {
		if c.zero {
			continue
		}
		block := b.block(c)
		if c.compression != unset {
			if err := c.compression.Decompress(block, b.payloads[c.payloadAt:c.payloadEnd]); err != nil {
				return err
			}
		}
		b.changes[i].zero = allZero(block)
	}
	return nil
}

func allZero(p []byte) bool {
	return len(p) == 0 || p[0] == 0 && bytes.Equal(p[1:], p[:len(p)-1])
}
