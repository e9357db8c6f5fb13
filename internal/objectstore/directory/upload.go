package directory

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/synvault/synvault/internal/direct"
	"github.com/synvault/synvault/internal/objectstore"
)

// partName is the file that holds an upload until it is complete.
func partName(upload objectstore.Upload) string {
	return upload.Key + "." + strings.ReplaceAll(upload.ID, "/", "") + objectstore.PartSuffix
}

// Begin implements [objectstore.Uploader].
func (s *Store) Begin(ctx context.Context, key string) (objectstore.Upload, error) {
	t, err := s.enter(ctx, key)
	if err != nil {
		return objectstore.Upload{}, err
	}
	defer t.Close()
	upload, file, err := t.begin(key)
	if err != nil {
		return objectstore.Upload{}, err
	}
	return upload, errors.Join(classify(file.Close()), t.syncParents(key))
}

func (t tree) begin(key string) (objectstore.Upload, *os.File, error) {
	upload := objectstore.Upload{Key: key, ID: strings.ToLower(rand.Text()[:16])}
	if err := t.MkdirAll(path.Dir(key), folderMode); err != nil {
		if errors.Is(err, fs.ErrExist) {
			return upload, nil, err // a file in a folder's place, which is not the key being taken
		}
		return upload, nil, classify(err)
	}
	if t.recycles {
		if file := t.reuse(partName(upload)); file != nil {
			return upload, file, nil
		}
	}
	file, err := t.OpenFile(partName(upload), os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
	return upload, file, classify(err)
}

// WritePart implements [objectstore.Uploader].
func (s *Store) WritePart(ctx context.Context, upload objectstore.Upload, part objectstore.Part) (err error) {
	t, err := s.enter(ctx, upload.Key)
	if err != nil {
		return err
	}
	defer t.Close()
	file, err := t.OpenFile(partName(upload), os.O_WRONLY, 0)
	if err != nil {
		return classify(err)
	}
	defer func() { err = errors.Join(err, classify(file.Close())) }()

	source, err := part.Open()
	if err != nil {
		return err
	}
	defer source.Close()
	if _, err := direct.Copy(directFile{file}, part.Offset, cancellable{ctx, part.Exactly(source)}); err != nil {
		return err
	}
	return t.sync(file)
}

// Complete implements [objectstore.Uploader]. A file does not record which of
// its parts were written, so only the caller can know of a gap before the last.
func (s *Store) Complete(ctx context.Context, upload objectstore.Upload, size int64) (objectstore.Object, error) {
	t, err := s.enter(ctx, upload.Key)
	if err != nil {
		return objectstore.Object{}, err
	}
	defer t.Close()
	// With no part file, an earlier call has published it or it was aborted.
	if err := t.complete(ctx, upload, size); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return objectstore.Object{}, classify(err)
	}
	object, err := t.object(upload.Key)
	if err != nil {
		return objectstore.Object{}, err
	}
	if object.Size != size {
		return objectstore.Object{}, fmt.Errorf("%s %w with %d bytes, not %d", upload.Key, objectstore.ErrExists, object.Size, size)
	}
	return object, t.syncFolder(path.Dir(upload.Key))
}

func (t tree) complete(ctx context.Context, upload objectstore.Upload, size int64) error {
	// Opening makes NFS ask the server for the size.
	file, err := t.Open(partName(upload))
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err := errors.Join(err, file.Close(), context.Cause(ctx)); err != nil {
		return err
	}
	if info.Size() != size {
		return fmt.Errorf("the upload of %s holds %d bytes, not %d", upload.Key, info.Size(), size)
	}
	return t.publish(partName(upload), upload.Key)
}

// Abort implements [objectstore.Uploader].
func (s *Store) Abort(ctx context.Context, upload objectstore.Upload) error {
	return s.remove(context.WithoutCancel(ctx), upload.Key, func(t tree) error { return t.Remove(partName(upload)) })
}

// AbortAll implements [objectstore.Uploader].
func (s *Store) AbortAll(ctx context.Context, folder string) error {
	t, err := s.enter(ctx, folder)
	if err != nil {
		return err
	}
	defer t.Close()
	return fs.WalkDir(t.FS(), folder, func(name string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(name, objectstore.PartSuffix) {
			err = t.Remove(name)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return classify(err)
	})
}
