package sendstream

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
)

// Disk takes an image. It starts out empty, and reads as zeros wherever it has
// not been written. Its methods are called one at a time.
type Disk interface {
	io.WriterAt
	// Zero makes a stretch read as zeros again, best by making it a hole.
	Zero(offset, length int64) error
	Truncate(size int64) error
}

// Image describes what [Extract] made.
type Image struct {
	// GUID is that of the snapshot which the disk now equals.
	GUID GUID
	// Size is the zvol's at that snapshot.
	Size int64
}

// A zvol is two objects: its contents, and a table that holds its size.
const (
	contentObject  = 1
	propertyObject = 2
)

// Extract reads a zvol's full stream and then any incrementals, back to back,
// and leaves disk equal to the zvol at the last snapshot. Blocks of zeros are
// not written. After an error the disk holds nothing of use.
//
// Its memory does not grow with the size of the zvol or the length of the chain.
func Extract(disk Disk, chain io.Reader) (Image, error) {
	e := extraction{out: newPipeline(disk)}
	err := e.applyAll(bufio.NewReaderSize(chain, 64<<10))
	// What the pipeline met comes earlier in the chain.
	if failure := e.out.close(); failure != nil {
		err = failure
	}
	if err == nil {
		err = disk.Truncate(e.image.Size)
	}
	if err != nil {
		return Image{}, err
	}
	return e.image, nil
}

type extraction struct {
	image Image
	out   *pipeline
}

func (e *extraction) applyAll(chain *bufio.Reader) error {
	for {
		if err := e.applyStream(chain); err != nil {
			return err
		}
		if _, err := chain.Peek(1); err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (e *extraction) applyStream(stream io.Reader) error {
	r, err := NewReader(stream)
	if err != nil {
		return err
	}
	// The header is believed only once a sum has covered it.
	record, err := r.Next()
	if err == nil || errors.Is(err, io.EOF) {
		if err := e.admit(r.Header); err != nil {
			return err
		}
	}
	for ; err == nil; record, err = r.Next() {
		if err := e.apply(r, record); err != nil {
			return err
		}
	}
	if err != io.EOF { //nolint:errorlint // a source's error that wraps io.EOF is not the END record
		return err
	}
	if e.image.Size == 0 {
		return damaged("it does not give the zvol's size")
	}
	e.image.GUID = r.Header.GUID
	return nil
}

func (e *extraction) admit(header Header) error {
	switch {
	case !header.Volume:
		return ErrNotVolume
	case header.Features&Encrypted != 0:
		return ErrEncrypted
	case header.GUID == 0:
		return damaged("its snapshot has no GUID")
	case header.FromGUID != e.image.GUID:
		return fmt.Errorf("%w: %q has the base GUID %d, not %d", ErrWrongBase, header.Snapshot, header.FromGUID, e.image.GUID)
	}
	return nil
}

func (e *extraction) apply(r *Reader, record Record) error {
	isBlock := record.Kind == Write || record.Kind == WriteEmbedded
	switch {
	case record.Kind == FreeObjects && record.Object <= contentObject && record.Length > contentObject-record.Object:
		return unsupported("it replaces the object that holds the zvol's contents")
	case record.Kind == Free && record.Object == contentObject:
		offset := min(record.Offset, math.MaxInt64)
		return e.out.free(int64(offset), int64(min(record.Length, math.MaxInt64-offset)))
	case !isBlock:
		return nil
	case record.Length > MaxBlockBytes:
		return unsupported("it has a block of %d bytes", record.Length)
	case record.Offset > math.MaxInt64-MaxBlockBytes:
		return damaged("it has a block at offset %d", record.Offset)
	case record.Object == contentObject:
		return e.out.write(r, record)
	case record.Object == propertyObject:
		return e.resize(r, record)
	}
	return nil
}

func (e *extraction) resize(r *Reader, record Record) error {
	payload, err := r.AppendPayload(nil)
	if err != nil {
		return err
	}
	table := make([]byte, record.Length)
	if err := record.Compression.Decompress(table, payload); err != nil {
		return err
	}
	if e.image.Size, err = sizeIn(table, r.Header.order); err != nil {
		// Damage must not pass for an unknown kind of table. The next sum tells.
		if _, damage := r.Next(); errors.Is(damage, ErrDamaged) {
			return damage
		}
	}
	return err
}

// sizeIn reads a micro ZAP: rows of 64 bytes, of which the first marks the
// table and each other has a number and, from its byte 14, a name.
func sizeIn(table []byte, order binary.ByteOrder) (int64, error) {
	const rowBytes, nameAt, microZAP = 64, 14, 1<<63 + 3
	if len(table) < rowBytes || order.Uint64(table) != microZAP {
		return 0, unsupported("the zvol's size is in an unknown kind of table")
	}
	for row := table[rowBytes:]; len(row) >= rowBytes; row = row[rowBytes:] {
		if size := int64(order.Uint64(row)); size > 0 && bytes.HasPrefix(row[nameAt:], []byte("size\x00")) {
			return size, nil
		}
	}
	return 0, damaged("it does not give the zvol's size")
}
