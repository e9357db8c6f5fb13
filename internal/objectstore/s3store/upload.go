package s3store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/synvault/synvault/internal/objectstore"
)

const (
	maxParts   = 10_000
	abortLimit = 30 * time.Second
)

// multipart is an upload in the server's terms.
type multipart struct {
	key      string
	path, id *string
	writer   string
}

// multipart reads an upload's id, which is our token and then the server's id.
func (s *Store) multipart(upload objectstore.Upload) (multipart, error) {
	writer, id, _ := strings.Cut(upload.ID, ":")
	path, err := s.path(upload.Key)
	return multipart{key: upload.Key, path: path, id: &id, writer: writer}, err
}

// Begin implements [objectstore.Uploader].
func (s *Store) Begin(ctx context.Context, key string) (objectstore.Upload, error) {
	path, err := s.path(key)
	if err != nil {
		return objectstore.Upload{}, err
	}
	writer := rand.Text()
	mode, until := s.retention()
	begun, err := s.client.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{
		Bucket: s.bucket, Key: path,
		Metadata: map[string]string{writerField: writer}, ObjectLockMode: mode, ObjectLockRetainUntilDate: until,
	})
	if err != nil {
		return objectstore.Upload{}, s.explain(err, "begin to upload", key)
	}
	return objectstore.Upload{Key: key, ID: writer + ":" + aws.ToString(begun.UploadId)}, nil
}

// WritePart implements [objectstore.Uploader]. It reads the part twice, to
// hash it and to send it, rather than hold it in memory.
func (s *Store) WritePart(ctx context.Context, upload objectstore.Upload, part objectstore.Part) error {
	m, err := s.multipart(upload)
	if err != nil {
		return err
	}
	if part.Index >= maxParts {
		return fmt.Errorf("%s would have more than the %d parts that S3 allows", upload.Key, maxParts)
	}
	digest, err := hashPart(part)
	if err != nil {
		return err
	}
	body := &partBody{part: part}
	_, err = s.client.UploadPart(ctx, &s3.UploadPartInput{
		Bucket: s.bucket, Key: m.path, UploadId: m.id, PartNumber: new(int32(part.Index + 1)),
		Body: body, ContentLength: &part.Size, ContentMD5: digest,
	}, unsignedBody)
	if sourceErr := body.finish(); err != nil && sourceErr != nil {
		return sourceErr
	}
	return s.explain(err, "upload", upload.Key)
}

// Complete implements [objectstore.Uploader]. It asks the server for the parts,
// since other processes may have written them.
func (s *Store) Complete(ctx context.Context, upload objectstore.Upload, size int64) (objectstore.Object, error) {
	m, err := s.multipart(upload)
	if err != nil {
		return objectstore.Object{}, err
	}
	// The parts are listed while publish looks at the key.
	listed := sync.OnceValues(func() ([]types.CompletedPart, error) { return s.parts(ctx, m, size) })
	go listed() //nolint:errcheck // whoever needs the parts gets the error
	return s.publish(ctx, upload.Key, m.writer, size, func(ifNoneMatch *string) (*string, error) {
		parts, err := listed()
		if err == nil && len(parts) == 0 {
			// S3 completes no upload without a part.
			if err = s.WritePart(ctx, upload, objectstore.PartOf(0, 0, nil)); err == nil {
				parts, err = s.parts(ctx, m, size)
			}
		}
		if err != nil {
			return nil, err
		}
		done, err := s.client.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
			Bucket: s.bucket, Key: m.path, UploadId: m.id, IfNoneMatch: ifNoneMatch,
			MultipartUpload: &types.CompletedMultipartUpload{Parts: parts},
		})
		if err != nil {
			return nil, s.explain(err, "complete", upload.Key)
		}
		return done.VersionId, nil
	})
}

// parts lists an upload's parts, which must have no gap and add up to size.
func (s *Store) parts(ctx context.Context, m multipart, size int64) ([]types.CompletedPart, error) {
	var parts []types.CompletedPart
	var held int64
	pages := s3.NewListPartsPaginator(s.client, &s3.ListPartsInput{Bucket: s.bucket, Key: m.path, UploadId: m.id})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, s.explain(err, "list the parts of", m.key)
		}
		for _, part := range page.Parts {
			if int(aws.ToInt32(part.PartNumber)) != len(parts)+1 {
				return nil, fmt.Errorf("the upload of %s lacks part %d", m.key, len(parts))
			}
			parts = append(parts, types.CompletedPart{PartNumber: part.PartNumber, ETag: part.ETag})
			held += aws.ToInt64(part.Size)
		}
	}
	if held != size {
		return nil, fmt.Errorf("the upload of %s holds %d bytes, not %d", m.key, held, size)
	}
	return parts, nil
}

// Abort implements [objectstore.Uploader]. It outlasts ctx, because a cancel is
// the usual reason for it, and parts that stay behind are billed.
func (s *Store) Abort(ctx context.Context, upload objectstore.Upload) error {
	m, err := s.multipart(upload)
	if err != nil {
		return err
	}
	return s.abort(ctx, m)
}

func (s *Store) abort(ctx context.Context, m multipart) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abortLimit)
	defer cancel()
	_, err := s.client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: s.bucket, Key: m.path, UploadId: m.id})
	if err = s.explain(err, "abort the upload of", m.key); !errors.Is(err, objectstore.ErrNotFound) {
		return err
	}
	return nil
}
