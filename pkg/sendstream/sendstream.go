// Package sendstream reads what zfs send writes, with no ZFS.
//
// [Check] proves that a stream of any dataset is whole. [Extract] turns a
// zvol's full stream and its incrementals into a raw disk image. Both are built
// on [Reader], which gives a stream's records one at a time.
//
// A stream is a series of records of one size, in the sender's byte order, some
// followed by a payload. The first is BEGIN and the last END. Every record but
// the first closes with the Fletcher-4 sum of all that came before.
package sendstream

import (
	"errors"
	"fmt"
	"io"
)

// Every error is one of these, or else one of the caller's reader or [Disk].
var (
	// ErrDamaged marks input that ZFS cannot have written.
	ErrDamaged = errors.New("the send stream is damaged")
	// ErrUnsupported marks a stream that may well be sound, but that uses
	// something which this package does not read.
	ErrUnsupported = errors.New("the send stream is of a kind that only ZFS can read")
	// ErrEncrypted marks a stream whose blocks ZFS encrypted.
	ErrEncrypted = errors.New("the send stream is encrypted by ZFS")
	// ErrNotVolume marks the stream of a filesystem.
	ErrNotVolume = errors.New("the send stream is not of a zvol")
	// ErrWrongBase marks a stream that does not build on the one before it.
	ErrWrongBase = errors.New("the send streams are not a chain")
)

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, args...))
}

func unsupported(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrUnsupported, fmt.Sprintf(format, args...))
}

// Check reads one stream, and returns its header if every sum in it is right
// and it closes with its END record. It decompresses nothing and needs no key.
func Check(stream io.Reader) (Header, error) {
	r, err := NewReader(stream)
	if err != nil {
		return Header{}, err
	}
	for err == nil {
		_, err = r.Next()
	}
	if err != io.EOF { //nolint:errorlint // a source's error that wraps io.EOF is not the END record
		return Header{}, err
	}
	switch _, err := io.ReadFull(stream, make([]byte, 1)); err {
	case io.EOF:
		return r.Header, nil
	case nil:
		return Header{}, damaged("it goes on after its END record")
	default:
		return Header{}, err
	}
}
