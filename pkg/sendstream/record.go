package sendstream

import (
	"encoding/binary"
	"math"
)

// Kind is the type of a record.
type Kind uint32

// The kinds of record that [Reader.Next] returns.
const (
	Object        Kind = 1
	FreeObjects   Kind = 2
	Write         Kind = 3
	Free          Kind = 4
	Spill         Kind = 7
	WriteEmbedded Kind = 8
	ObjectRange   Kind = 9

	begin Kind = 0
	end   Kind = 5
)

// Record is one change to a dataset's objects.
type Record struct {
	Kind Kind
	// Object is the one that changes or, for FreeObjects, the first of Length.
	Object uint64
	// Offset and Length are the bytes that a Write, a WriteEmbedded or a Free
	// covers. A Free of all the rest has the largest Length there is.
	Offset, Length uint64
	// Compression is that of a block's payload.
	Compression Compression
	// PayloadBytes is how many bytes follow the record, with their padding.
	PayloadBytes int64
}

// fields reads numbers out of a record.
type fields struct {
	record *[RecordBytes]byte
	order  binary.ByteOrder
}

func (f fields) kind() Kind           { return Kind(f.uint32(0)) }
func (f fields) uint32(at int) uint32 { return f.order.Uint32(f.record[at:]) }
func (f fields) uint64(at int) uint64 { return f.order.Uint64(f.record[at:]) }

func (f fields) sum(at int) fletcher {
	return fletcher{f.uint64(at), f.uint64(at + 8), f.uint64(at + 16), f.uint64(at + 24)}
}

// parse reads a record that is neither BEGIN nor END.
func (f fields) parse() (Record, error) {
	r := Record{Kind: f.kind(), Object: f.uint64(8)}
	var payload uint64
	switch r.Kind {
	case Object:
		// An encrypted stream gives the bonus buffer's length in a field of its own.
		if payload = uint64(f.uint32(36)); payload == 0 {
			payload = padded(f.uint32(28))
		}
	case FreeObjects:
		r.Length = f.uint64(16)
	case Write:
		r.Offset, r.Length, r.Compression = f.uint64(24), f.uint64(32), Compression(f.record[50])
		if payload = r.Length; r.Compression != unset {
			payload = f.uint64(96)
		}
	case WriteEmbedded:
		if f.record[41] != 0 {
			return r, unsupported("it embeds something of type %d in place of data", f.record[41])
		}
		r.Offset, r.Length, r.Compression = f.uint64(16), uint64(f.uint32(48)), Compression(f.record[40])
		payload = padded(f.uint32(52))
	case Free:
		r.Offset, r.Length = f.uint64(16), f.uint64(24)
	case Spill:
		if payload = f.uint64(40); payload == 0 {
			payload = f.uint64(16)
		}
	case ObjectRange:
	case begin:
		return r, damaged("it has a second BEGIN record")
	default:
		return r, unsupported("it has a record of type %d", r.Kind)
	}
	if payload > math.MaxInt64 {
		return r, damaged("a record claims a payload of %d bytes", payload)
	}
	r.PayloadBytes = int64(payload)
	return r, nil
}

func padded(length uint32) uint64 { return (uint64(length) + 7) &^ 7 }
