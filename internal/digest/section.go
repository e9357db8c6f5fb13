package digest

import (
	"errors"
	"hash/crc32"
	"io"
)

// Castagnoli is the table of the CRC32C that a [Section] computes.
var Castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Section is the next stretch of a [Reader].
type Section struct {
	reader *Reader
	limit  int64
	// Size and CRC32C are of what has been read from the section.
	Size   int64
	CRC32C uint32
}

// Limit returns a section that ends after limit bytes, or with the source.
func (r *Reader) Limit(limit int64) *Section { return &Section{reader: r, limit: limit} }

func (s *Section) next(limit int64) ([]byte, error) {
	if s.Size == s.limit {
		return nil, io.EOF
	}
	data, err := s.reader.Next(min(limit, s.limit-s.Size))
	s.Size += int64(len(data))
	s.CRC32C = crc32.Update(s.CRC32C, Castagnoli, data)
	return data, err
}

func (s *Section) Read(p []byte) (int, error) {
	data, err := s.next(int64(len(p)))
	return copy(p, data), err
}

// WriteTo writes the rest of the section without copying it.
func (s *Section) WriteTo(w io.Writer) (int64, error) {
	return writeAll(w, s.next)
}

func writeAll(w io.Writer, next func(limit int64) ([]byte, error)) (written int64, err error) {
	for {
		data, err := next(chunkBytes)
		if errors.Is(err, io.EOF) {
			return written, nil
		} else if err != nil {
			return written, err
		}
		n, err := w.Write(data)
		if written += int64(n); err != nil {
			return written, err
		}
	}
}
