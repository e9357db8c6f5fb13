package s3store

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/errgroup"

	"github.com/synvault/synvault/internal/objectstore"
)

// Remove implements [objectstore.Writer].
func (s *Store) Remove(ctx context.Context, key string) error {
	if err := objectstore.CheckKey(key); err != nil {
		return err
	}
	return s.removeVersions(ctx, s.versionsOf(ctx, key))
}

// RemoveAll implements [objectstore.Writer].
func (s *Store) RemoveAll(ctx context.Context, folder string) error {
	if err := objectstore.CheckKey(folder); err != nil {
		return err
	}
	return errors.Join(s.AbortAll(ctx, folder), s.removeVersions(ctx, s.versions(ctx, folder+"/")))
}

// removeVersions deletes one version with each request, since compatible
// servers disagree about the checksum that a batch must have.
func (s *Store) removeVersions(ctx context.Context, versions iter.Seq2[version, error]) error {
	// A listing cannot go on from a version that is gone, so it comes first.
	byKey := map[string][]version{}
	for v, err := range versions {
		if err != nil {
			return err
		}
		byKey[v.key] = append(byKey[v.key], v)
	}
	var requests errgroup.Group
	requests.SetLimit(parallelRequests)
	for _, versions := range byKey {
		requests.Go(func() error {
			// Oldest first, so that an old version never stands in for the newest.
			for _, v := range slices.Backward(versions) {
				if err := s.removeVersion(ctx, v); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return requests.Wait()
}

func (s *Store) removeVersion(ctx context.Context, v version) error {
	deleted, err := s.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: s.bucket, Key: new(s.prefix + v.key), VersionId: optional(v.id)})
	err = s.explain(err, "delete", v.key)
	switch {
	case err == nil && v.id == "" && aws.ToBool(deleted.DeleteMarker):
		return fmt.Errorf("%s was only hidden, since the bucket keeps versions and listing them is not allowed (s3:ListBucketVersions): %w", v.key, objectstore.ErrDenied)
	case err == nil, errors.Is(err, objectstore.ErrNotFound):
		return nil
	case statusOf(err)/100 != 4:
		return err
	}
	// Each server words a refusal because of a lock in its own way.
	switch found, _ := s.statExactly(ctx, objectstore.Ref{Key: v.key, Version: v.id}); {
	case found.onHold:
		return fmt.Errorf("%s is %w, by a legal hold", v.key, objectstore.ErrLocked)
	case found.LockedUntil.After(time.Now()):
		return fmt.Errorf("%s is %w until %s", v.key, objectstore.ErrLocked, found.LockedUntil.Format(time.RFC3339))
	default:
		return err
	}
}

// AbortAll implements [objectstore.Uploader].
func (s *Store) AbortAll(ctx context.Context, folder string) error {
	if err := objectstore.CheckKey(folder); err != nil {
		return err
	}
	var open []multipart
	pages := s3.NewListMultipartUploadsPaginator(s.client, &s3.ListMultipartUploadsInput{Bucket: s.bucket, Prefix: new(s.prefix + folder + "/")})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return s.explain(err, "list the open uploads in", folder)
		}
		for _, upload := range page.Uploads {
			open = append(open, multipart{key: s.key(upload.Key), path: upload.Key, id: upload.UploadId})
		}
	}
	for _, upload := range open {
		if err := s.abort(ctx, upload); err != nil {
			return err
		}
	}
	return nil
}
