package objectstore

import (
	"bytes"
	"fmt"
	"io"
)

// PartOf returns a part whose bytes are in memory.
func PartOf(index int, offset int64, data []byte) Part {
	return Part{Index: index, Offset: offset, Size: int64(len(data)), Open: func() (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(data)), nil
	}}
}

// Exactly returns a reader of the part's bytes in r. It gives [io.EOF] only if
// r did so after exactly Size bytes, and never gives more than that.
func (p Part) Exactly(r io.Reader) io.Reader { return &exactReader{r: r, part: p, left: p.Size} }

type exactReader struct {
	r    io.Reader
	part Part
	left int64
}

func (e *exactReader) Read(p []byte) (int, error) {
	n, err := e.r.Read(p)
	if int64(n) > e.left {
		return 0, fmt.Errorf("part %d is longer than its %d bytes", e.part.Index, e.part.Size)
	}
	e.left -= int64(n)
	if err == io.EOF && e.left > 0 {
		return n, fmt.Errorf("part %d lacks %d of its %d bytes", e.part.Index, e.left, e.part.Size)
	}
	return n, err
}
