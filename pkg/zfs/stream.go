package zfs

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/sendstream"
)

const recordBytes = sendstream.RecordBytes

// poolFeatures names the pool feature behind each of a stream's.
var poolFeatures = map[sendstream.Features]string{
	sendstream.EmbeddedData:  "embedded_data",
	sendstream.Encrypted:     "encryption",
	sendstream.LargeBlocks:   "large_blocks",
	sendstream.LargeDnodes:   "large_dnode",
	sendstream.LargeMicrozap: "large_microzap",
	sendstream.LongNames:     "longname",
	sendstream.LZ4Blocks:     "lz4_compress",
	sendstream.ZstdBlocks:    "zstd_compress",
}

// FeaturesFor returns those that a pool needs to receive a stream.
func FeaturesFor(header sendstream.Header) []string {
	var needed []string
	for flag, feature := range poolFeatures {
		if header.Features&flag != 0 {
			needed = append(needed, feature)
		}
	}
	slices.Sort(needed)
	return needed
}

// ReadHeader returns a stream's header, and a reader of the whole stream. It
// refuses what zfs send makes with -p or -R, which could set any property.
func ReadHeader(stream io.Reader) (sendstream.Header, io.Reader, error) {
	var record [recordBytes]byte
	if _, err := io.ReadFull(stream, record[:]); err != nil {
		return sendstream.Header{}, nil, fmt.Errorf("read the start of the stream: %w", err)
	}
	header, err := sendstream.ParseHeader(&record)
	if err != nil {
		return sendstream.Header{}, nil, events.AsError(err, events.CodeDamaged)
	}
	return header, io.MultiReader(bytes.NewReader(record[:]), stream), nil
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
	header, err := sendstream.ParseHeader(&s.first)
	return err == nil && s.length >= 2*recordBytes && header.EndsWith(&s.last)
}
