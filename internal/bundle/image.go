package bundle

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/pgzip"

	"github.com/synvault/synvault/internal/dbimage"
	"github.com/synvault/synvault/internal/diskspace"
)

const (
	// gzipLevel is as fast as level 1 on database pages, and smaller.
	gzipLevel  = 2
	blockBytes = 1 << 20
	// maxBlocks bounds the memory of one compression on a machine of many cores.
	maxBlocks = 8
)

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
