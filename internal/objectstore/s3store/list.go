package s3store

import (
	"context"
	"iter"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/synvault/synvault/internal/objectstore"
)

// version is one version of an object, or a delete marker.
type version struct {
	key string
	// id is empty if the server does not list versions.
	id     string
	size   int64
	marker bool
}

// List implements [objectstore.Reader]. It sees past delete markers.
func (s *Store) List(ctx context.Context, folder string) iter.Seq2[objectstore.Object, error] {
	return func(yield func(objectstore.Object, error) bool) {
		prefix := ""
		if folder != "" {
			if err := objectstore.CheckKey(folder); err != nil {
				yield(objectstore.Object{}, err)
				return
			}
			prefix = folder + "/"
		}
		previous := ""
		for v, err := range s.versions(ctx, prefix) {
			if err != nil {
				yield(objectstore.Object{}, err)
				return
			}
			// Web consoles make an empty object to stand for a folder.
			if v.marker || v.key == previous || objectstore.CheckKey(v.key) != nil {
				continue
			}
			previous = v.key
			if !yield(objectstore.Object{Key: v.key, Size: v.size, Version: realVersion(&v.id)}, nil) {
				return
			}
		}
	}
}

// versionsOf yields one object's versions, newest first.
func (s *Store) versionsOf(ctx context.Context, key string) iter.Seq2[version, error] {
	return func(yield func(version, error) bool) {
		for v, err := range s.versions(ctx, key) {
			if (err != nil || v.key == key) && !yield(v, err) {
				return
			}
		}
	}
}

// versions yields everything whose key starts with prefix. An object's
// versions come together, newest first, apart from its markers.
func (s *Store) versions(ctx context.Context, prefix string) iter.Seq2[version, error] {
	return func(yield func(version, error) bool) {
		pages := s3.NewListObjectVersionsPaginator(s.client, &s3.ListObjectVersionsInput{Bucket: s.bucket, Prefix: new(s.prefix + prefix)})
		for first := true; pages.HasMorePages(); first = false {
			page, err := pages.NextPage(ctx)
			if first && withheld(err) {
				s.listVisible(ctx, prefix, yield)
				return
			}
			if err != nil {
				yield(version{}, s.explain(err, "list", "/"+prefix))
				return
			}
			for _, v := range page.Versions {
				if !yield(version{key: s.key(v.Key), id: aws.ToString(v.VersionId), size: aws.ToInt64(v.Size)}, nil) {
					return
				}
			}
			for _, m := range page.DeleteMarkers {
				if !yield(version{key: s.key(m.Key), id: aws.ToString(m.VersionId), marker: true}, nil) {
					return
				}
			}
		}
	}
}

// listVisible lists objects on a server that does not show versions.
func (s *Store) listVisible(ctx context.Context, prefix string, yield func(version, error) bool) {
	pages := s3.NewListObjectsV2Paginator(s.client, &s3.ListObjectsV2Input{Bucket: s.bucket, Prefix: new(s.prefix + prefix)})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			yield(version{}, s.explain(err, "list", "/"+prefix))
			return
		}
		for _, object := range page.Contents {
			if !yield(version{key: s.key(object.Key), size: aws.ToInt64(object.Size)}, nil) {
				return
			}
		}
	}
}

// key undoes path.
func (s *Store) key(path *string) string { return strings.TrimPrefix(aws.ToString(path), s.prefix) }
