package zfs

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/synvault/synvault/pkg/events"
)

// A send stream is a series of records of one size, some followed by a
// payload, in the sender's byte order. The first is BEGIN and the last END.
const (
	recordBytes = 312
	streamMagic = 0x2f5bacbac
	beginRecord = 0
	endRecord   = 5
	// singleStream is the kind that holds one snapshot and no properties.
	singleStream = 1

	magicAt, versionAt, guidAt, fromGUIDAt = 8, 16, 40, 48
)

// streamFeatures are the flags of a BEGIN record that a pool feature must match.
var streamFeatures = []struct {
	bit     uint
	feature string
}{
	{16, "embedded_data"}, {17, "lz4_compress"}, {19, "large_blocks"}, {23, "large_dnode"},
	{24, "encryption"}, {25, "zstd_compress"}, {28, "longname"}, {29, "large_microzap"},
}

// Header is what a stream says about itself.
type Header struct {
	// GUID is that of the snapshot, and FromGUID that of the base or "".
	GUID, FromGUID string
	// Features are those that a pool needs to receive the stream.
	Features []string
}

// ReadHeader returns a stream's header, and a reader of the whole stream. It
// refuses what zfs send makes with -p or -R, which could set any property.
func ReadHeader(stream io.Reader) (Header, io.Reader, error) {
	record := make([]byte, recordBytes)
	if _, err := io.ReadFull(stream, record); err != nil {
		return Header{}, nil, fmt.Errorf("read the start of the stream: %w", err)
	}
	order, err := byteOrder(record)
	if err != nil {
		return Header{}, nil, err
	}
	header := Header{GUID: strconv.FormatUint(order.Uint64(record[guidAt:]), 10)}
	if from := order.Uint64(record[fromGUIDAt:]); from != 0 {
		header.FromGUID = strconv.FormatUint(from, 10)
	}
	flags := order.Uint64(record[versionAt:]) >> 2
	for _, known := range streamFeatures {
		if flags&(1<<known.bit) != 0 {
			header.Features = append(header.Features, known.feature)
		}
	}
	return header, io.MultiReader(bytes.NewReader(record), stream), nil
}

func byteOrder(begin []byte) (binary.ByteOrder, error) {
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		if order.Uint32(begin) == beginRecord && order.Uint64(begin[magicAt:]) == streamMagic &&
			order.Uint64(begin[versionAt:])&3 == singleStream {
			return order, nil
		}
	}
	return nil, events.Errorf(events.CodeDamaged, "this is not the send stream of a single snapshot")
}

// wholeStream turns the end of a stream that was cut short into an error.
type wholeStream struct {
	io.ReadCloser
	name        string
	first, last [recordBytes]byte
	length      int64
}

func (s *wholeStream) Read(p []byte) (int, error) {
	n, err := s.ReadCloser.Read(p)
	if s.length < recordBytes {
		copy(s.first[s.length:], p[:n])
	}
	s.length += int64(n)
	fresh := p[max(0, n-recordBytes):n]
	copy(s.last[:], s.last[len(fresh):])
	copy(s.last[recordBytes-len(fresh):], fresh)

	if errors.Is(err, io.EOF) && !s.closed() {
		return n, events.Errorf(events.CodeSourceFailed, "zfs send of %s stopped after %d bytes without closing the stream", s.name, s.length)
	}
	return n, err
}

// closed reports whether the last record ends the snapshot that the first began.
func (s *wholeStream) closed() bool {
	order, err := byteOrder(s.first[:])
	return err == nil && s.length >= 2*recordBytes && order.Uint32(s.last[:]) == endRecord &&
		order.Uint64(s.last[guidAt:]) == order.Uint64(s.first[guidAt:])
}
