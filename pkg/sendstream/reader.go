package sendstream

import (
	"io"
	"slices"
)

const (
	// sumAt is where a record's running sum starts.
	sumAt = RecordBytes - 32
	// MaxBlockBytes is the largest block that ZFS has.
	MaxBlockBytes = 16 << 20
	// skipBytes is small enough to be summed while it is still in the cache.
	skipBytes = 32 << 10
)

// Reader reads the records of one stream and checks their sums. It takes
// nothing past the END record from its source, and does not buffer it.
type Reader struct {
	Header Header

	source io.Reader
	offset int64
	sum    fletcher
	record [RecordBytes]byte
	// unread is what is left of the last record's payload.
	unread  int64
	skipped [skipBytes]byte
	err     error
}

// NewReader reads a stream's BEGIN record.
func NewReader(source io.Reader) (*Reader, error) {
	r := &Reader{source: source}
	err := r.fill(r.record[:])
	if err != nil {
		return nil, err
	}
	if r.Header, err = ParseHeader(&r.record); err != nil {
		return nil, err
	}
	if unknown := r.Header.Features &^ knownFeatures; unknown != 0 {
		return nil, unsupported("it has the feature flags %#x", uint64(unknown))
	}
	r.add(r.record[:])
	if err := r.expect(r.Header.payloadBytes); err != nil {
		return nil, err
	}
	return r, nil
}

// Next returns the next record, or [io.EOF] after a good END record. The record's
// sum vouches for it and for all before it, but not yet for its payload.
func (r *Reader) Next() (record Record, err error) {
	if r.err == nil {
		record, r.err = r.next()
	}
	return record, r.err
}

func (r *Reader) next() (Record, error) {
	for r.unread > 0 {
		if err := r.readPayload(r.skipped[:min(r.unread, skipBytes)]); err != nil {
			return Record{}, err
		}
	}
	at, before := r.offset, r.sum
	if err := r.fill(r.record[:]); err != nil {
		return Record{}, err
	}
	f := fields{&r.record, r.Header.order}
	if r.add(r.record[:sumAt]); f.sum(sumAt) != r.sum {
		return Record{}, damaged("the checksum in the record at byte %d is wrong", at)
	}
	r.add(r.record[sumAt:])

	if f.kind() == end {
		if f.sum(8) != before || !r.Header.EndsWith(&r.record) {
			return Record{}, damaged("its END record is that of another stream")
		}
		return Record{}, io.EOF
	}
	record, err := f.parse()
	if err != nil {
		return Record{}, err
	}
	return record, r.expect(record.PayloadBytes)
}

// AppendPayload appends the payload of the last record to dst.
func (r *Reader) AppendPayload(dst []byte) ([]byte, error) {
	if r.err == nil && r.unread > MaxBlockBytes {
		r.err = unsupported("it has a payload of %d bytes", r.unread)
	}
	if r.err != nil {
		return dst, r.err
	}
	grown := extend(dst, int(r.unread))
	r.err = r.readPayload(grown[len(dst):])
	return grown, r.err
}

// extend makes a slice longer, by bytes that may hold anything.
func extend(p []byte, n int) []byte { return slices.Grow(p, n)[:len(p)+n] }

func (r *Reader) expect(payloadBytes int64) error {
	if payloadBytes%wordBytes != 0 {
		return damaged("the payload at byte %d is not made of whole words", r.offset)
	}
	r.unread = payloadBytes
	return nil
}

func (r *Reader) readPayload(p []byte) error {
	if err := r.fill(p); err != nil {
		return err
	}
	r.add(p)
	r.unread -= int64(len(p))
	return nil
}

func (r *Reader) add(p []byte) { r.sum = r.sum.add(r.Header.order, p) }

// fill is not [io.ReadFull], which would confuse a stream that is short with a
// connection that broke.
func (r *Reader) fill(p []byte) error {
	for len(p) > 0 {
		n, err := r.source.Read(p)
		p, r.offset = p[n:], r.offset+int64(n)
		switch {
		case err == io.EOF && len(p) > 0:
			return damaged("it stops after %d bytes, before its END record", r.offset)
		case err != nil && err != io.EOF:
			return err
		}
	}
	return nil
}
