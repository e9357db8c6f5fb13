package bundle

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"strings"

	"github.com/synvault/synvault/pkg/events"
)

// Sum is the size and digest of a stream.
type Sum struct {
	Bytes  int64
	SHA256 string
}

// Match fails unless a partition's gzipped image is as its manifest says.
func (s Sum) Match(id int, image events.PartitionImage) error {
	if s.Bytes != image.SizeBytes {
		return fmt.Errorf("%s has %d bytes, and the manifest says %d", FileName(id), s.Bytes, image.SizeBytes)
	}
	if !strings.EqualFold(s.SHA256, image.SHA256) {
		return fmt.Errorf("%s does not have the SHA-256 that the manifest gives", FileName(id))
	}
	return nil
}

// Summer takes the [Sum] of what is written to it.
type Summer struct {
	digest hash.Hash
	bytes  int64
}

// NewSummer returns a Summer that has seen nothing.
func NewSummer() *Summer { return &Summer{digest: sha256.New()} }

func (s *Summer) Write(p []byte) (int, error) {
	s.bytes += int64(len(p))
	return s.digest.Write(p)
}

// Sum returns the sum so far.
func (s *Summer) Sum() Sum { return Sum{s.bytes, hex.EncodeToString(s.digest.Sum(nil))} }

// Verified reads a partition's gzipped image, and ends with an error in place
// of [io.EOF] unless that is as its manifest says.
func Verified(r io.Reader, id int, image events.PartitionImage) io.Reader {
	summer := NewSummer()
	return io.MultiReader(io.TeeReader(r, summer), atEnd(func() error { return summer.Sum().Match(id, image) }))
}

type atEnd func() error

func (check atEnd) Read([]byte) (int, error) { return 0, cmp.Or(check(), io.EOF) }
