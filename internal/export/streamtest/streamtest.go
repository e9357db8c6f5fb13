// Package streamtest writes send streams that the lab cannot record: large ones,
// big-endian ones, and ones that ZFS would never write.
package streamtest

import (
	"bytes"
	"encoding/binary"
	"io"
)

// Fields is a record without its closing sum.
type Fields [280]byte

// Writer writes the stream of one zvol snapshot.
type Writer struct {
	out   io.Writer
	order binary.ByteOrder
	guid  uint64
	sum   [4]uint64
	err   error
}

// Options say what a stream claims to be.
type Options struct {
	GUID, FromGUID uint64
	Features       uint64
	BigEndian      bool
}

// Begin starts a stream.
func Begin(out io.Writer, options Options) *Writer {
	w := &Writer{out: out, order: binary.LittleEndian, guid: options.GUID}
	if options.BigEndian {
		w.order = binary.BigEndian
	}
	f := w.Fields(0, map[int]uint64{8: 0x2f5bacbac, 16: options.Features<<2 | 1, 40: options.GUID, 48: options.FromGUID})
	w.order.PutUint32(f[32:], 3)
	w.emit(append(f[:], make([]byte, 32)...))
	return w
}

// Build returns the stream that has the records which fill writes.
func Build(options Options, fill func(*Writer)) []byte {
	var stream bytes.Buffer
	w := Begin(&stream, options)
	fill(w)
	_ = w.End() // a buffer takes everything
	return stream.Bytes()
}

// Fields returns a record of some type, with 64-bit numbers at some offsets.
func (w *Writer) Fields(kind uint32, numbers map[int]uint64) (f Fields) {
	w.order.PutUint32(f[:], kind)
	for at, number := range numbers {
		w.order.PutUint64(f[at:], number)
	}
	return f
}

// Record writes any record, with the right sum.
func (w *Writer) Record(f Fields, payload []byte) {
	w.emit(f[:])
	sum, _ := binary.Append(nil, w.order, w.sum) // it has a fixed size
	w.emit(sum)
	w.emit(payload)
}

// Write writes a block of the zvol.
func (w *Writer) Write(offset int64, block []byte) {
	w.Record(w.Fields(3, map[int]uint64{8: 1, 24: uint64(offset), 32: uint64(len(block))}), block)
}

// WriteCompressed writes a block as the payload that some compression made of it.
func (w *Writer) WriteCompressed(offset, length int64, compression uint8, payload []byte) {
	f := w.Fields(3, map[int]uint64{8: 1, 24: uint64(offset), 32: uint64(length), 96: uint64(len(payload))})
	f[50] = compression
	w.Record(f, payload)
}

// Free frees a stretch of the zvol, or all the rest for a length of -1.
func (w *Writer) Free(offset, length int64) {
	w.Record(w.Fields(4, map[int]uint64{8: 1, 16: uint64(offset), 24: uint64(length)}), nil)
}

// Resize gives the zvol's size.
func (w *Writer) Resize(size int64) {
	table := make([]byte, 512)
	w.order.PutUint64(table, 1<<63+3)
	w.order.PutUint64(table[64:], uint64(size))
	copy(table[78:], "size")
	w.Record(w.Fields(3, map[int]uint64{8: 2, 32: uint64(len(table))}), table)
}

// End closes the stream, and returns the first error of its destination.
func (w *Writer) End() error {
	w.Record(w.Fields(5, map[int]uint64{8: w.sum[0], 16: w.sum[1], 24: w.sum[2], 32: w.sum[3], 40: w.guid}), nil)
	return w.err
}

func (w *Writer) emit(p []byte) {
	for words := p; len(words) >= 4; words = words[4:] {
		w.sum[0] += uint64(w.order.Uint32(words))
		for i := 1; i < len(w.sum); i++ {
			w.sum[i] += w.sum[i-1]
		}
	}
	if w.err == nil {
		_, w.err = w.out.Write(p)
	}
}
