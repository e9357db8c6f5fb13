package sendstream_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/synvault/synvault/pkg/sendstream"
)

// memoryDisk is a disk of up to diskBytes.
type memoryDisk struct {
	data    []byte
	written int
}

const diskBytes = 20 << 20

var errFull = errors.New("the disk is full")

func (d *memoryDisk) WriteAt(p []byte, offset int64) (int, error) {
	if err := d.Truncate(max(offset+int64(len(p)), int64(len(d.data)))); err != nil {
		return 0, err
	}
	d.written += len(p)
	return copy(d.data[offset:], p), nil
}

func (d *memoryDisk) Zero(offset, length int64) error {
	clear(d.data[offset : offset+length])
	return nil
}

func (d *memoryDisk) Truncate(size int64) error {
	if size > diskBytes {
		return errFull
	}
	d.data = append(d.data, make([]byte, max(0, int(size)-len(d.data)))...)[:size]
	return nil
}

func (d *memoryDisk) sum() string { return fmt.Sprintf("%x", sha256.Sum256(d.data)) }

func extract(streams ...[]byte) (*memoryDisk, sendstream.Image, error) {
	disk := &memoryDisk{}
	image, err := sendstream.Extract(disk, bytes.NewReader(slices.Concat(streams...)))
	return disk, image, err
}

// noDisk keeps nothing.
type noDisk struct{}

func (noDisk) WriteAt(p []byte, _ int64) (int, error) { return len(p), nil }
func (noDisk) Zero(int64, int64) error                { return nil }
func (noDisk) Truncate(int64) error                   { return nil }
