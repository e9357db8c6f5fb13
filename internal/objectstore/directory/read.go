package directory

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"math"
	"strings"

	"github.com/synvault/synvault/internal/objectstore"
)

// Open implements [objectstore.Reader].
func (s *Store) Open(ctx context.Context, ref objectstore.Ref, offset, length int64) (io.ReadCloser, error) {
	t, err := s.enter(ctx, ref.Key)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	file, err := t.Open(ref.Key)
	if err != nil {
		return nil, classify(err)
	}
	var content io.ReaderAt = file
	if s.durable {
		content = &onceReadFile{file: file, cachedFrom: offset}
	} else if err := t.keepFromReuse(ref.Key, file); err != nil {
		return nil, errors.Join(classify(err), file.Close())
	}
	if length < 0 {
		length = math.MaxInt64 - offset
	}
	return struct {
		io.Reader
		io.Closer
	}{cancellable{ctx, io.NewSectionReader(content, offset, length)}, file}, nil
}

// Stat implements [objectstore.Reader].
func (s *Store) Stat(ctx context.Context, ref objectstore.Ref) (objectstore.Object, error) {
	t, err := s.enter(ctx, ref.Key)
	if err != nil {
		return objectstore.Object{}, err
	}
	defer t.Close()
	return t.object(ref.Key)
}

func (t tree) object(key string) (objectstore.Object, error) {
	info, err := t.Stat(key)
	if err != nil {
		return objectstore.Object{}, classify(err)
	}
	if !info.Mode().IsRegular() {
		return objectstore.Object{}, fmt.Errorf("%s is not a file: %w", key, objectstore.ErrNotFound)
	}
	return objectstore.Object{Key: key, Size: info.Size()}, nil
}

// List implements [objectstore.Reader].
func (s *Store) List(ctx context.Context, folder string) iter.Seq2[objectstore.Object, error] {
	return func(yield func(objectstore.Object, error) bool) {
		if err := s.walk(ctx, folder, func(object objectstore.Object) bool { return yield(object, nil) }); err != nil {
			yield(objectstore.Object{}, err)
		}
	}
}

func (s *Store) walk(ctx context.Context, folder string, visit func(objectstore.Object) bool) error {
	if folder == "" {
		folder = "."
	} else if err := objectstore.CheckKey(folder); err != nil {
		return err
	}
	t, err := s.enter(ctx)
	if err != nil {
		return err
	}
	defer t.Close()
	return fs.WalkDir(t.FS(), folder, func(key string, entry fs.DirEntry, err error) error {
		if err == nil && key != folder && entry.Type().IsRegular() && !strings.HasSuffix(key, objectstore.PartSuffix) {
			var info fs.FileInfo
			if info, err = entry.Info(); err == nil && !visit(objectstore.Object{Key: key, Size: info.Size()}) {
				return fs.SkipAll
			}
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return classify(err)
		}
		return context.Cause(ctx)
	})
}

// cancellable is a reader that fails once its context has ended.
type cancellable struct {
	ctx context.Context
	r   io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := context.Cause(c.ctx); err != nil {
		return 0, err
	}
	return c.r.Read(p)
}
