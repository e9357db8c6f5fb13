// Package dbimage handles images: SQLite databases as single files that nobody
// else has open.
package dbimage

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"

	"github.com/synvault/synvault/internal/diskspace"
)

// The ways in which an image can be unfit.
var (
	// ErrDamaged is SQLite's verdict on a database, and ErrNotWhole that on
	// the bytes of a transfer, which says nothing of where they came from.
	ErrDamaged  = errors.New("the database is damaged")
	ErrNotWhole = errors.New("not a whole SQLite image")
	ErrTooLarge = errors.New("the image is too large")
)

// Offsets are from https://sqlite.org/fileformat.html.
const (
	magic         = "SQLite format 3\x00"
	headerBytes   = 100
	pageSizeAt    = 16
	journalModeAt = 18
	pageCountAt   = 28
	freePagesAt   = 36
)

const copyBytes = 1 << 20

// rollbackJournal is the journal mode of every image. One in WAL mode would
// grow side files when opened.
const rollbackJournal = "\x01\x01"

// header is the start of an image.
type header [headerBytes]byte

func readHeader(r io.Reader) (header, error) {
	var h header
	n, err := io.ReadFull(r, h[:])
	switch {
	case !bytes.HasPrefix([]byte(magic), h[:min(n, len(magic))]):
		return h, fmt.Errorf("%w: it does not start as a SQLite database does", ErrNotWhole)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return h, fmt.Errorf("%w: it ends after %d bytes", ErrNotWhole, n)
	case err != nil:
		return h, err
	case h.pageSize() < 512 || bits.OnesCount64(uint64(h.pageSize())) != 1 || h.pages() == 0:
		return h, fmt.Errorf("%w: its header gives %d pages of %d bytes", ErrNotWhole, h.pages(), h.pageSize())
	}
	return h, nil
}

func (h *header) pageSize() int64 {
	size := int64(binary.BigEndian.Uint16(h[pageSizeAt:]))
	if size == 1 {
		return 1 << 16
	}
	return size
}

func (h *header) pages() int64     { return int64(binary.BigEndian.Uint32(h[pageCountAt:])) }
func (h *header) freePages() int64 { return int64(binary.BigEndian.Uint32(h[freePagesAt:])) }
func (h *header) size() int64      { return h.pages() * h.pageSize() }

// Receive stores at path the image that r holds, and fails unless r ends just
// where the image's header says. An image of more than limit bytes is refused
// on its header alone.
func Receive(path string, r io.Reader, limit int64) (err error) {
	h, err := readHeader(r)
	if err != nil {
		return err
	}
	if err := within(h.size(), limit); err != nil {
		return err
	}
	if err := diskspace.Require(filepath.Dir(path), h.size()); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()

	copy(h[journalModeAt:], rollbackJournal)
	whole := io.LimitReader(io.MultiReader(bytes.NewReader(h[:]), r), h.size()+1)
	// The wrapper hides the file's ReadFrom, which would use a small buffer.
	n, err := io.CopyBuffer(struct{ io.Writer }{file}, whole, make([]byte, min(copyBytes, h.size())))
	switch {
	case err != nil:
		return err
	case n < h.size():
		return fmt.Errorf("%w: it has %d of the %d bytes that its header gives", ErrNotWhole, n, h.size())
	case n > h.size():
		return fmt.Errorf("%w: it goes on past the %d bytes that its header gives", ErrNotWhole, h.size())
	}
	return nil
}

// LeaveWAL makes an image of a page-by-page copy of a database.
func LeaveWAL(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteAt([]byte(rollbackJournal), journalModeAt)
	return errors.Join(err, file.Close())
}

// Within fails with [ErrTooLarge] if the image has more than limit bytes.
func Within(path string, limit int64) error {
	size, err := Size(path)
	return cmp.Or(err, within(size, limit))
}

func within(size, limit int64) error {
	if size > limit {
		return fmt.Errorf("%w: it has %s bytes, and the limit of a restore is %s", ErrTooLarge, humanize.Comma(size), humanize.Comma(limit))
	}
	return nil
}

// Size returns the length of the image at path.
func Size(path string) (int64, error) {
	info, err := os.Stat(path)
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}
