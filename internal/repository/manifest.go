package repository

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/synvault/synvault/internal/objectstore"
	"github.com/synvault/synvault/internal/stall"
	"github.com/synvault/synvault/pkg/events"
)

// Manifest is a manifest as it was read from a repository.
type Manifest struct {
	events.Manifest
	// SHA256 is of the file.
	SHA256 string
}

// ReadManifest reads and checks a point's manifest. If wantSHA256 is given, the
// file must have that digest. What is wrong with the file is a [*Fault].
func (r Repository) ReadManifest(ctx context.Context, job events.JobID, run events.TaskID, wantSHA256 string) (Manifest, error) {
	var manifest Manifest
	key := ManifestPath(job, run)
	text, err := r.read(ctx, key, &manifest.Manifest)
	switch {
	case errors.Is(err, objectstore.ErrNotFound):
		return manifest, &Fault{Point: run, Condition: events.Unavailable, Problem: key + " is missing"}
	case errors.Is(err, errUnreadable), errors.Is(err, ErrUnknownVersion):
		return manifest, damaged(run, "%v", err)
	case err != nil:
		return manifest, err
	}
	if manifest.SHA256 = sum(text); wantSHA256 != "" && manifest.SHA256 != wantSHA256 {
		return manifest, damaged(run, "%s has changed since it was written", key)
	}
	if err := validate(manifest.Manifest, job, run); err != nil {
		return manifest, damaged(run, "%s is invalid: %v", key, err)
	}
	return manifest, nil
}

func sum(text []byte) string {
	digest := sha256.Sum256(text)
	return hex.EncodeToString(digest[:])
}

var streamFile = regexp.MustCompile(`^streams/[A-Za-z0-9][A-Za-z0-9._-]*$`)

// validate keeps a manifest from leading a reader out of its own folder.
func validate(m events.Manifest, job events.JobID, run events.TaskID) error {
	switch {
	case m.JobID != job || m.RunID != run:
		return errors.New("it names another job or run")
	case m.ChainParent != "" && !events.IsToken(m.ChainParent), m.Sequence < 1:
		return errors.New("its place in the chain makes no sense")
	case len(m.Streams) == 0:
		return errors.New("it lists no streams")
	}
	for _, stream := range m.Streams {
		var total int64
		for i, piece := range stream.Pieces {
			if piece.File != PieceFile(stream.File, i) || piece.Bytes < 0 {
				return fmt.Errorf("%q is not a piece of %q", piece.File, stream.File)
			}
			total += piece.Bytes
		}
		if !streamFile.MatchString(stream.File) || len(stream.Pieces) == 0 || total != stream.Bytes {
			return fmt.Errorf("its entry for %q makes no sense", stream.File)
		}
	}
	return nil
}

// Commit makes a run a restore point. Committing the same manifest again is
// harmless; nothing replaces a different one.
func (r Repository) Commit(ctx context.Context, manifest events.Manifest) (Manifest, error) {
	text, err := encode(manifest)
	if err == nil {
		err = validate(manifest, manifest.JobID, manifest.RunID)
	}
	if err != nil {
		return Manifest{}, fmt.Errorf("make the manifest: %w", err)
	}
	_, err = r.Store.Create(ctx, ManifestPath(manifest.JobID, manifest.RunID), bytes.NewReader(text))
	if errors.Is(err, objectstore.ErrExists) {
		return r.ReadManifest(ctx, manifest.JobID, manifest.RunID, sum(text))
	}
	return Manifest{Manifest: manifest, SHA256: sum(text)}, err
}

// Objects lists every object of a point, the manifest last.
func (m Manifest) Objects() []objectstore.Ref {
	var refs []objectstore.Ref
	for _, stream := range m.Streams {
		for _, piece := range stream.Pieces {
			refs = append(refs, pieceRef(m.JobID, m.RunID, piece))
		}
	}
	return append(refs, objectstore.Ref{Key: ManifestPath(m.JobID, m.RunID)})
}

// Replica describes a point for the catalog. In a locked repository it asks the
// store how long each object is retained.
func (r Repository) Replica(ctx context.Context, in events.Repository, m Manifest) (events.Replica, error) {
	replica := events.Replica{RepositoryID: in.ID, Bytes: m.TotalBytes, Encoding: m.Encoding, ManifestSHA256: m.SHA256}
	if !in.Locked {
		return replica, nil
	}
	var until []time.Time
	for _, ref := range m.Objects() {
		object, err := r.Store.Stat(ctx, ref)
		if err != nil && !errors.Is(err, objectstore.ErrNotFound) {
			return replica, err
		}
		until = append(until, object.LockedUntil)
		stall.Touch(ctx)
	}
	replica.LockedUntil = slices.MinFunc(until, time.Time.Compare)
	return replica, nil
}
