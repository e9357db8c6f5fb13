// Package qcow2 reads and changes the part of a qcow2 header that names another
// file. QEMU's own tool cannot be relied on here: it may not be installed, and
// it refuses an image that is in use.
package qcow2

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// Format is libvirt's name for the format.
const Format = "qcow2"

// Offsets and values from QEMU's docs/interop/qcow2.rst.
const (
	magic = "QFI\xfb"

	atVersion       = 4
	atBackingOffset = 8
	atBackingSize   = 16
	atClusterBits   = 20
	atIncompatible  = 72
	atHeaderLength  = 100

	version2Length = 72
	version3Length = 104
	minClusterBits = 9
	maxClusterBits = 21
	maxNameLength  = 1023

	externalDataBit        = 1 << 2
	backingFormatExtension = 0xe2792aca
)

var (
	// ErrNotQCOW2 marks an image of another format.
	ErrNotQCOW2 = errors.New("not a qcow2 image")
	// ErrExternalData marks an image whose guest data is in another file.
	ErrExternalData = errors.New("the image keeps its data in a separate file")

	errDamaged = errors.New("the qcow2 header is damaged")
)

var be = binary.BigEndian

// Header is what an image says about its backing file.
type Header struct {
	// Backing is empty if there is none. It may be relative to the image's folder.
	Backing string
	// BackingFormat is empty if the image does not say.
	BackingFormat string

	backingAt, clusterSize uint64
}

// Read reads an image's header.
func Read(image io.ReaderAt) (Header, error) {
	fixed := make([]byte, version3Length)
	if n, err := image.ReadAt(fixed, 0); n < len(fixed) && !errors.Is(err, io.EOF) {
		return Header{}, err
	}
	if !bytes.HasPrefix(fixed, []byte(magic)) {
		return Header{}, ErrNotQCOW2
	}
	bits := be.Uint32(fixed[atClusterBits:])
	if bits < minClusterBits || bits > maxClusterBits {
		return Header{}, errDamaged
	}
	cluster := make([]byte, 1<<bits)
	if _, err := image.ReadAt(cluster, 0); err != nil && !errors.Is(err, io.EOF) {
		return Header{}, err
	}
	return parse(cluster)
}

func parse(cluster []byte) (Header, error) {
	header := Header{backingAt: be.Uint64(cluster[atBackingOffset:]), clusterSize: uint64(len(cluster))}
	extensionsAt := uint64(version2Length)
	if be.Uint32(cluster[atVersion:]) >= 3 {
		if be.Uint64(cluster[atIncompatible:])&externalDataBit != 0 {
			return Header{}, ErrExternalData
		}
		extensionsAt = uint64(be.Uint32(cluster[atHeaderLength:]))
	}
	if header.backingAt == 0 {
		return header, nil
	}
	size := uint64(be.Uint32(cluster[atBackingSize:]))
	if header.backingAt < max(extensionsAt, version2Length) || header.backingAt > header.clusterSize || size > header.clusterSize-header.backingAt {
		return Header{}, errDamaged
	}
	header.Backing = string(cluster[header.backingAt:][:size])

	for rest := cluster[extensionsAt:header.backingAt]; len(rest) >= 8 && be.Uint32(rest) != 0; {
		kind, length, data := be.Uint32(rest), uint64(be.Uint32(rest[4:])), rest[8:]
		if length > uint64(len(data)) {
			return Header{}, errDamaged
		}
		if kind == backingFormatExtension {
			header.BackingFormat = string(data[:length])
		}
		rest = data[min((length+7)&^7, uint64(len(data))):]
	}
	return header, nil
}

// Rename makes the image whose header this is name its backing file differently.
func (h Header) Rename(image io.WriterAt, backing string) error {
	if h.Backing == "" {
		return errors.New("the image has no backing file")
	}
	if len(backing) > maxNameLength || uint64(len(backing)) > h.clusterSize-h.backingAt {
		return fmt.Errorf("the name %s does not fit in the image's header", backing)
	}
	padded := make([]byte, max(len(backing), len(h.Backing)))
	copy(padded, backing)
	if _, err := image.WriteAt(padded, int64(h.backingAt)); err != nil {
		return err
	}
	_, err := image.WriteAt(be.AppendUint32(nil, uint32(len(backing))), atBackingSize)
	return err
}
