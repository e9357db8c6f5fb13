package s3store

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/synvault/synvault/internal/objectstore"
)

// details is what the server says about one version of an object.
type details struct {
	objectstore.Object
	lockMode types.ObjectLockMode
	onHold   bool
	// writer is the token of the write that made the object.
	writer string
}

// Stat implements [objectstore.Reader].
func (s *Store) Stat(ctx context.Context, ref objectstore.Ref) (objectstore.Object, error) {
	found, err := s.stat(ctx, ref)
	return found.Object, err
}

func (s *Store) stat(ctx context.Context, ref objectstore.Ref) (details, error) {
	return s.resolve(ctx, ref, s.statExactly)
}

// resolve calls read with the version that ref means.
func (s *Store) resolve[T any](ctx context.Context, ref objectstore.Ref, read func(context.Context, objectstore.Ref) (T, error)) (T, error) {
	if ref.Version == objectstore.Oldest {
		var err error
		if ref.Version, err = s.oldestVersion(ctx, ref.Key); err != nil {
			return *new(T), err
		}
	}
	result, err := read(ctx, ref)
	if ref.Version != "" && (errors.Is(err, objectstore.ErrNotFound) || statusOf(err) == http.StatusBadRequest) {
		// A repository that was copied to another bucket has other versions
		// than its manifests name. Their digests still decide what is sound.
		ref.Version = ""
		result, err = read(ctx, ref)
	}
	if !errors.Is(err, objectstore.ErrNotFound) {
		return result, err
	}
	// A delete marker may hide it. Listing also tells if the bucket is missing.
	for v, listErr := range s.versionsOf(ctx, ref.Key) {
		if listErr != nil {
			return result, listErr
		}
		if !v.marker {
			return read(ctx, objectstore.Ref{Key: ref.Key, Version: v.id})
		}
	}
	return result, err
}

func (s *Store) oldestVersion(ctx context.Context, key string) (id string, err error) {
	for v, err := range s.versionsOf(ctx, key) {
		if err != nil {
			return "", err
		}
		if !v.marker {
			id = v.id
		}
	}
	return id, nil
}

func (s *Store) statExactly(ctx context.Context, ref objectstore.Ref) (details, error) {
	path, err := s.path(ref.Key)
	if err != nil {
		return details{}, err
	}
	head, err := s.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: s.bucket, Key: path, VersionId: optional(ref.Version)})
	if status := statusOf(err); err != nil && status != 0 && status != http.StatusNotFound {
		// A refusal of HEAD has no body to give the reason in.
		got, reason := s.client.GetObject(ctx, &s3.GetObjectInput{Bucket: s.bucket, Key: path, VersionId: optional(ref.Version)})
		if reason == nil {
			_ = got.Body.Close()
		}
		err = cmp.Or(reason, err)
	}
	if err != nil {
		return details{}, s.explain(err, "look at", ref.Key)
	}
	if ref.Version != "" && head.ObjectLockRetainUntilDate == nil {
		// Some servers tell of the lock on an older version only when asked.
		// Any refusal leaves the object counted as not locked.
		got, err := s.client.GetObjectRetention(ctx, &s3.GetObjectRetentionInput{Bucket: s.bucket, Key: path, VersionId: &ref.Version})
		if err == nil && got.Retention != nil {
			head.ObjectLockMode, head.ObjectLockRetainUntilDate = types.ObjectLockMode(got.Retention.Mode), got.Retention.RetainUntilDate
		}
	}
	return details{
		Key:         ref.Key,
		Size:        aws.ToInt64(head.ContentLength),
		Version:     realVersion(head.VersionId),
		LockedUntil: aws.ToTime(head.ObjectLockRetainUntilDate).UTC(),
		lockMode:    head.ObjectLockMode,
		onHold:      head.ObjectLockLegalHoldStatus == types.ObjectLockLegalHoldStatusOn,
		writer:      head.Metadata[writerField],
	}, nil
}

// realVersion drops the id that S3 gives an object without a version.
func realVersion(id *string) string {
	if aws.ToString(id) == "null" {
		return ""
	}
	return aws.ToString(id)
}
