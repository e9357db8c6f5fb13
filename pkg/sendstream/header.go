package sendstream

import (
	"bytes"
	"encoding/binary"
	"strconv"
)

// RecordBytes is the size of every record, without its payload.
const RecordBytes = 312

const (
	streamMagic = 0x2f5bacbac
	// singleStream is the kind that holds one snapshot and no properties.
	singleStream  = 1
	volumeDataset = 3
)

// GUID identifies a snapshot, in whichever pool and under whatever name.
type GUID uint64

// String returns the GUID as zfs get shows it, or "" for none.
func (g GUID) String() string {
	if g == 0 {
		return ""
	}
	return strconv.FormatUint(uint64(g), 10)
}

// Features is a set of things that a stream may use.
type Features uint64

// The features that this package reads.
const (
	SpillBlocks   Features = 1 << 2
	EmbeddedData  Features = 1 << 16
	LZ4Blocks     Features = 1 << 17
	LargeBlocks   Features = 1 << 19
	Compressed    Features = 1 << 22
	LargeDnodes   Features = 1 << 23
	Encrypted     Features = 1 << 24
	ZstdBlocks    Features = 1 << 25
	LongNames     Features = 1 << 28
	LargeMicrozap Features = 1 << 29

	knownFeatures = SpillBlocks | EmbeddedData | LZ4Blocks | LargeBlocks | Compressed |
		LargeDnodes | Encrypted | ZstdBlocks | LongNames | LargeMicrozap
)

// Header is what a stream's BEGIN record says. Nothing vouches for it until the
// record after it has been read.
type Header struct {
	// Snapshot is the name that the snapshot had when it was sent.
	Snapshot string
	// GUID is the snapshot's, and FromGUID that of an incremental's base.
	GUID, FromGUID GUID
	// Volume is true for a zvol.
	Volume   bool
	Features Features

	order        binary.ByteOrder
	payloadBytes int64
}

// ParseHeader reads a stream's first record. It refuses what zfs send makes
// with -p or -R, which is a package of several streams.
func ParseHeader(record *[RecordBytes]byte) (Header, error) {
	f := fields{record, binary.LittleEndian}
	if f.uint64(8) != streamMagic {
		f.order = binary.BigEndian
	}
	if f.kind() != begin || f.uint64(8) != streamMagic {
		return Header{}, damaged("it does not start with a BEGIN record")
	}
	version := f.uint64(16)
	if version&3 != singleStream {
		return Header{}, unsupported("it is not the stream of a single snapshot")
	}
	name, _, _ := bytes.Cut(record[56:], []byte{0})
	return Header{
		Snapshot: string(name), GUID: GUID(f.uint64(40)), FromGUID: GUID(f.uint64(48)),
		Volume: f.uint32(32) == volumeDataset, Features: Features(version >> 2),
		order: f.order, payloadBytes: int64(f.uint32(4)),
	}, nil
}

// EndsWith reports whether a record is the END of the header's snapshot.
func (h Header) EndsWith(record *[RecordBytes]byte) bool {
	f := fields{record, h.order}
	return f.kind() == end && GUID(f.uint64(40)) == h.GUID
}
