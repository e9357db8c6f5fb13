package mover

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/synvault/synvault/internal/objectstore"
	"github.com/synvault/synvault/pkg/events"
)

const (
	// probePart is the smallest part that S3 takes.
	probePart         = 5 << 20
	probeCleanUpLimit = time.Minute
)

// probe tests all that a backup and a prune need of a store.
func (m *Mover) probe(ctx context.Context, request events.ProbeRequested) (result events.Result, err error) {
	settings, added := request.Repository, request.Repository.Identity != ""
	// The test objects must be deletable, so they get no retention of ours.
	unlocked := settings
	unlocked.LockDays = 0
	place, err := m.openPlace(ctx, unlocked, !added, false)
	if err != nil {
		return result, err
	}
	defer place.Close()
	if added {
		if err := checkIdentity(ctx, place.repository(settings, nil)); err != nil {
			return result, unreachable(settings, err)
		}
	}
	if result.Warnings, err = confirmLock(place.locking, &settings); err != nil || settings.ReadOnly {
		return result, err
	}

	folder := "synvault-test-" + string(request.ID)
	err = exercise(ctx, place.Store, folder)
	cleanUp, cancel := context.WithTimeout(context.WithoutCancel(ctx), probeCleanUpLimit)
	defer cancel()
	if removal := place.Store.RemoveAll(cleanUp, folder); errors.Is(removal, objectstore.ErrLocked) {
		result.Warnings = append(result.Warnings, "the bucket's own retention keeps the test objects in "+folder+" until it ends")
	} else if err == nil && removal != nil {
		err = fmt.Errorf("delete: %w", removal)
	}
	if err != nil {
		return result, unreachable(settings, err)
	}
	return result, nil
}

func exercise(ctx context.Context, store objectstore.Store, folder string) error {
	data := make([]byte, probePart+1)
	_, _ = rand.Read(data) // it cannot fail
	if _, err := store.Create(ctx, folder+"/small", bytes.NewReader(data[:1])); err != nil {
		return fmt.Errorf("write: %w", err)
	}
	object, err := uploadInParts(ctx, store, folder+"/parts", data)
	if err != nil {
		return fmt.Errorf("write in parts: %w", err)
	}
	if err := checkListed(ctx, store, folder, object.Key); err != nil {
		return fmt.Errorf("list: %w", err)
	}
	stored, err := store.Open(ctx, objectstore.Ref{Key: object.Key, Version: object.Version}, 0, -1)
	if err != nil {
		return fmt.Errorf("read back: %w", err)
	}
	defer stored.Close()
	back, err := io.ReadAll(stored)
	if err == nil && !bytes.Equal(back, data) {
		err = errors.New("the bytes differ from those written")
	}
	if err != nil {
		return fmt.Errorf("read back: %w", err)
	}
	return nil
}

func checkListed(ctx context.Context, store objectstore.Reader, folder, key string) error {
	for object, err := range store.List(ctx, folder) {
		if err != nil || object.Key == key {
			return err
		}
	}
	return errors.New("an object that was written is not listed")
}

func uploadInParts(ctx context.Context, store objectstore.Uploader, key string, data []byte) (objectstore.Object, error) {
	upload, err := store.Begin(ctx, key)
	for i, part := range slices.Collect(slices.Chunk(data, probePart)) {
		if err == nil {
			err = store.WritePart(ctx, upload, objectstore.PartOf(i, int64(i)*probePart, part))
		}
	}
	if err != nil {
		return objectstore.Object{}, err
	}
	return store.Complete(ctx, upload, int64(len(data)))
}
