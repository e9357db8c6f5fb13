// Package codec compresses and encrypts streams, in the formats of the stock
// zstd and age programs.
package codec

import (
	"errors"
	"io"
	"runtime"
	"strings"

	"filippo.io/age"
	"github.com/klauspost/compress/zstd"

	"github.com/synvault/synvault/pkg/events"
)

const (
	windowBytes = 1 << 20
	// compressors bounds a stream's memory, and its share of a big machine.
	compressors = 4
	// windowLimit keeps a damaged header from claiming all memory.
	windowLimit = 32 << 20
)

// Encode returns r compressed and then encrypted, as far as enc says.
//
// For Encode and [Decode] alike, r is read only during calls of the result's
// Read, r's errors come out unchanged, and Close does not close r.
func Encode(r io.Reader, enc events.Encoding) (io.ReadCloser, error) {
	var stages []stage
	if enc.Compressed {
		stages = append(stages, compress)
	}
	if enc.Encrypted() {
		recipients, err := parseRecipients(enc.Recipients)
		if err != nil {
			return nil, err
		}
		stages = append(stages, encrypt(recipients))
	}
	if len(stages) == 0 {
		return io.NopCloser(r), nil
	}
	return start(r, stages), nil
}

// Decode undoes [Encode]. It reads the start of r to find out if the key fits.
func Decode(r io.Reader, enc events.Encoding, identities []age.Identity) (io.ReadCloser, error) {
	var stages []stage
	if enc.Encrypted() {
		if len(identities) == 0 {
			return nil, events.Errorf(events.CodeKeyRequired,
				"this backup is encrypted: give the key file for %s with --identity", keyNames(enc))
		}
		stages = append(stages, decrypt(enc, identities))
	}
	if enc.Compressed {
		stages = append(stages, decompress)
	}
	if len(stages) == 0 {
		return io.NopCloser(r), nil
	}
	p := start(r, stages)
	if err := p.await(); err != nil && err != io.EOF { //nolint:errorlint // a wrapped EOF is a failure
		_ = p.Close() // never fails
		return nil, err
	}
	return p, nil
}

func compress(dst, src *link) error {
	encoder, err := zstd.NewWriter(dst,
		zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(windowBytes), zstd.WithZeroFrames(true),
		zstd.WithConcurrentBlocks(true), zstd.WithEncoderConcurrency(min(compressors, runtime.NumCPU())))
	if err != nil {
		return err
	}
	_, err = src.WriteTo(encoder)
	return errors.Join(err, encoder.Close())
}

func decompress(dst, src *link) error {
	decoder, err := zstd.NewReader(src, zstd.WithDecoderMaxWindow(windowLimit))
	if err != nil {
		return err
	}
	defer decoder.Close()
	_, err = decoder.WriteTo(dst)
	return damaged("decompress", err)
}

func encrypt(recipients []age.Recipient) stage {
	return func(dst, src *link) error {
		w, err := age.Encrypt(dst, recipients...)
		if err != nil {
			return err
		}
		if _, err := src.WriteTo(w); err != nil {
			return err
		}
		return w.Close()
	}
}

func decrypt(enc events.Encoding, identities []age.Identity) stage {
	return func(dst, src *link) error {
		r, err := age.Decrypt(src, identities...)
		if _, wrong := errors.AsType[*age.NoIdentityMatchError](err); wrong {
			return events.Errorf(events.CodeWrongKey, "wrong key: this backup was encrypted to %s, so give the key file for that", keyNames(enc))
		}
		if err == nil {
			_, err = dst.ReadFrom(r)
		}
		return damaged("decrypt", err)
	}
}

func damaged(verb string, err error) error {
	if err == nil {
		return nil
	}
	return events.Errorf(events.CodeDamaged, "the stream is damaged and does not %s: %w", verb, err)
}

func keyNames(enc events.Encoding) string { return strings.Join(enc.Recipients, " or ") }
