package export

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/synvault/synvault/internal/diskspace"
	"github.com/synvault/synvault/internal/source"
	"github.com/synvault/synvault/internal/stall"
	"github.com/synvault/synvault/pkg/sendstream"
)

// answerWithin is how long a client is kept waiting for the status of its
// request, which until then can still be an error. Proxies wait about a minute.
const answerWithin = 20 * time.Second

// Image is the [source.Format] that writes one disk as a raw image. The last
// stream may change the first byte, so the image is put together in a scratch
// file, and none of it leaves before all of it has been checked.
func Image(ctx context.Context, restore source.Restore, w io.Writer) error {
	file, err := os.CreateTemp(restore.Scratch, "export-")
	if err == nil {
		defer file.Close()
		// With no name, it outlives no crash.
		err = os.Remove(file.Name())
	}
	if err != nil {
		return fmt.Errorf("make a scratch file for the image: %w", err)
	}

	disk := &spool{sparseFile: sparseFile{file}, dir: restore.Scratch, client: w, answerAt: time.Now().Add(answerWithin)}
	image, err := extract(ctx, restore, disk)
	if err != nil {
		return err
	}
	whole := stall.Reader(ctx, io.NewSectionReader(file, 0, image.Size), func(int) {})
	_, err = io.CopyBuffer(struct{ io.Writer }{w}, whole, make([]byte, 1<<20))
	return err
}

func extract(ctx context.Context, restore source.Restore, disk sendstream.Disk) (sendstream.Image, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	streams, feed := io.Pipe()
	fed := make(chan error, 1)
	go func() {
		err := Streams(ctx, restore, feed)
		feed.CloseWithError(err)
		fed <- err
	}()
	image, err := sendstream.Extract(disk, streams)
	if !mayBeRot(err) {
		cancel()
	}
	streams.CloseWithError(explain(err))
	if cause := <-fed; cause != nil && (err == nil || mayBeRot(err)) {
		return image, cause
	}
	return image, explain(err)
}

// spool is a scratch file that leaves the server room to work.
type spool struct {
	sparseFile
	dir      string
	client   io.Writer
	answerAt time.Time
}

func (s *spool) WriteAt(p []byte, offset int64) (int, error) {
	if err := diskspace.Require(s.dir, int64(len(p))); err != nil {
		return 0, fmt.Errorf("%w, or use `synvault export --output FILE`, which needs no room on the server", err)
	}
	if time.Now().After(s.answerAt) {
		// An empty write sends the status.
		if _, err := s.client.Write(nil); err != nil {
			return 0, err
		}
	}
	return s.sparseFile.WriteAt(p, offset)
}
