package sendstream

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// Compression is how a block is compressed, by the number that ZFS gives it.
type Compression uint8

// The compressions of OpenZFS. Gzip has a number for each of its levels.
const (
	unset Compression = 0
	Off   Compression = 2
	LZJB  Compression = 3
	Gzip1 Compression = 5
	Gzip9 Compression = 13
	ZLE   Compression = 14
	LZ4   Compression = 15
	Zstd  Compression = 16
)

var errBlock = errors.New("it does not make a block of the stated size")

// Decompress fills block, which has the Length of a record, from the record's
// payload. It may overwrite the payload.
func (c Compression) Decompress(block, payload []byte) error {
	var err error
	switch {
	case c.none():
		err = filled(copy(block, payload), block, nil)
	case c == LZ4:
		err = unLZ4(block, payload)
	case c == Zstd:
		err = unZstd(block, payload)
	case c >= Gzip1 && c <= Gzip9:
		err = unGzip(block, payload)
	case c == LZJB:
		err = unLZJB(block, payload)
	case c == ZLE:
		err = unZLE(block, payload)
	default:
		return unsupported("it has blocks with compression number %d", c)
	}
	if err != nil {
		return damaged("a block does not decompress: %v", err)
	}
	return nil
}

func (c Compression) none() bool { return c == unset || c == Off }

func filled(n int, block []byte, err error) error {
	if err == nil && n != len(block) {
		return errBlock
	}
	return err
}

// unpad returns what lies between a payload's header, which starts with the
// length of that, and its padding.
func unpad(payload []byte, headerBytes int) ([]byte, error) {
	if len(payload) < headerBytes || int64(binary.BigEndian.Uint32(payload)) > int64(len(payload)-headerBytes) {
		return nil, io.ErrUnexpectedEOF
	}
	return payload[headerBytes:][:binary.BigEndian.Uint32(payload)], nil
}

func unLZ4(block, payload []byte) error {
	compressed, err := unpad(payload, 4)
	if err != nil {
		return err
	}
	n, err := lz4.UncompressBlock(compressed, block)
	return filled(n, block, err)
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderMaxMemory(MaxBlockBytes), zstd.WithDecoderConcurrency(0))
})

const zstdSpare = 128<<10 + 64

var zstdRoom = sync.Pool{New: func() any { return new([]byte) }}

// unZstd reads a length, a version and level, and a frame that lacks its magic
// number. The decoder wants that, so it goes where the version was.
func unZstd(block, payload []byte) error {
	frame, err := unpad(payload, 8)
	if err != nil {
		return err
	}
	decoder, err := zstdDecoder()
	if err != nil {
		return err
	}
	copy(payload[4:], "\x28\xb5\x2f\xfd")
	// With room to spare the decoder copies in whole words, which outweighs a copy here.
	roomy := zstdRoom.Get().(*[]byte)
	defer zstdRoom.Put(roomy)
	*roomy = slices.Grow(*roomy, len(block)+zstdSpare)
	plain, err := decoder.DecodeAll(payload[4:8+len(frame)], *roomy)
	copy(block, plain)
	return filled(len(plain), block, err)
}

var inflaters sync.Pool

// unGzip reads what ZFS calls gzip, which is the zlib format.
func unGzip(block, payload []byte) (err error) {
	r, reused := inflaters.Get().(io.Reader)
	if reused {
		err = r.(zlib.Resetter).Reset(bytes.NewReader(payload), nil)
	} else {
		r, err = zlib.NewReader(bytes.NewReader(payload))
	}
	if err != nil {
		return err
	}
	defer inflaters.Put(r)
	if _, err := io.ReadFull(r, block); err != nil {
		return err
	}
	if n, err := r.Read(make([]byte, 1)); n > 0 || err != io.EOF {
		return errBlock
	}
	return nil
}

// unLZJB reads groups of eight items, each group after a byte whose bits say,
// lowest first, which are matches. A match is six bits of length and ten of
// distance; any other item is one literal byte.
func unLZJB(block, payload []byte) error {
	const shortestMatch = 3
	var matches byte
	for out, in, item := 0, 0, 0; out < len(block); item++ {
		if item%8 == 0 && in < len(payload) {
			matches = payload[in]
			in++
		}
		switch isMatch := matches>>(item%8)&1 == 1; {
		case !isMatch && in < len(payload):
			block[out] = payload[in]
			out, in = out+1, in+1
		case isMatch && in+2 <= len(payload):
			match := int(binary.BigEndian.Uint16(payload[in:]))
			from, stop := out-match&0x3ff, min(out+match>>10+shortestMatch, len(block))
			if from < 0 || from == out {
				return errBlock
			}
			for in += 2; out < stop; { // a match may overlap what it makes
				out += copy(block[out:stop], block[from:out])
			}
		default:
			return errBlock
		}
	}
	return nil
}

// unZLE reads runs, each after a byte that is one less than its length. Up to 64
// that many literal bytes follow; the excess over 64 is a number of zeros.
func unZLE(block, payload []byte) error {
	const longestLiteral = 64
	for len(block) > 0 && len(payload) > 0 {
		run := int(payload[0]) + 1
		switch payload = payload[1:]; {
		case run <= min(longestLiteral, len(block), len(payload)):
			block, payload = block[copy(block, payload[:run]):], payload[run:]
		case run > longestLiteral && run-longestLiteral <= len(block):
			clear(block[:run-longestLiteral])
			block = block[run-longestLiteral:]
		default:
			return errBlock
		}
	}
	if len(block) > 0 {
		return errBlock
	}
	return nil
}
