package bundle

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/pgzip"

	"github.com/synvault/synvault/internal/dbimage"
	"github.com/synvault/synvault/internal/diskspace"
	"github.com/synvault/synvault/pkg/events"
)

const (
	// gzipLevel is as fast as level 1 on database pages, and smaller.
	gzipLevel  = 2
	blockBytes = 1 << 20
	// maxBlocks bounds the memory of one compression on a machine of many cores.
	maxBlocks = 8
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

// Deflate gzips the image at one path into a new file at another, on all cores.
func Deflate(ctx context.Context, from, to string) (_ Sum, err error) {
	image, err := os.Open(from)
	if err != nil {
		return Sum{}, err
	}
	defer image.Close()
	size, err := dbimage.Size(from)
	if err := cmp.Or(err, diskspace.Require(filepath.Dir(to), size)); err != nil {
		return Sum{}, err
	}
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return Sum{}, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	defer context.AfterFunc(ctx, func() { _ = image.Close() })() // ends the copy

	summer := NewSummer()
	zip, err := pgzip.NewWriterLevel(io.MultiWriter(file, summer), gzipLevel)
	if err != nil {
		return Sum{}, err
	}
	if err := zip.SetConcurrency(blockBytes, min(maxBlocks, 2*runtime.NumCPU())); err != nil {
		return Sum{}, err
	}
	_, err = io.CopyBuffer(zip, io.LimitReader(image, size), make([]byte, min(blockBytes, size+1)))
	err = cmp.Or(context.Cause(ctx), err, zip.Close())
	return summer.Sum(), err
}

// Inflate stores at path the image of at most limit bytes that r holds gzipped,
// and returns the sum of r.
func Inflate(r io.Reader, path string, limit int64) (Sum, error) {
	summer := NewSummer()
	zip, err := gzip.NewReader(bufio.NewReaderSize(io.TeeReader(r, summer), 1<<16))
	if err != nil {
		return Sum{}, fmt.Errorf("it is not gzip: %w", err)
	}
	if err := dbimage.Receive(path, zip, limit); err != nil {
		return Sum{}, err
	}
	return summer.Sum(), nil
}

// Verified reads a partition's gzipped image, and ends with an error in place
// of [io.EOF] unless that is as its manifest says.
func Verified(r io.Reader, id int, image events.PartitionImage) io.Reader {
	summer := NewSummer()
	return io.MultiReader(io.TeeReader(r, summer), atEnd(func() error { return summer.Sum().Match(id, image) }))
}

type atEnd func() error

func (check atEnd) Read([]byte) (int, error) { return 0, cmp.Or(check(), io.EOF) }
