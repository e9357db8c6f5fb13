package api

import (
	"cmp"
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"path"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/export"
	"github.com/synvault/synvault/internal/source"
	"github.com/synvault/synvault/pkg/events"
)

// taskHeader names the restore behind a download, which says why one broke off.
const taskHeader = "Synvault-Task"

// Download is the operation that writes a point as one file.
var Download = defineDownload("download-restore-point", "POST download", "Download a point as one file", nil)

// DownloadOperation is a route that answers with the bytes of a point.
type DownloadOperation struct{ path string }

type downloadInput struct{ Body app.Selection }

func defineDownload(id, route, summary string, format source.Format) DownloadOperation {
	described := describe(id, route, ok, summary)
	described.Description = "The bytes are checked as they flow. A failure after the first one breaks the connection, " +
		"and the task in the " + taskHeader + " header says why."
	described.Responses = map[string]*huma.Response{"200": {
		Description: "The file", Content: map[string]*huma.MediaType{"application/octet-stream": {}},
	}}
	routes = append(routes, func(api huma.API, a *app.App) {
		huma.Register(api, described, func(_ context.Context, in *downloadInput) (*huma.StreamResponse, error) {
			return &huma.StreamResponse{Body: func(ctx huma.Context) {
				r, w := humago.Unwrap(ctx)
				if err := ServeDownload(r.Context(), w, a, in.Body, format, ""); err != nil {
					WriteError(w, err)
				}
			}}, nil
		})
	})
	return DownloadOperation{path: described.Path}
}

// ServeDownload answers with a point, as a file whose name has the given ending.
// It returns an error only if it has written nothing.
func ServeDownload(ctx context.Context, w http.ResponseWriter, a *app.App, in app.Selection, format source.Format, ending string) error {
	sink := &responseSink{w: w, ending: ending}
	err := a.Download(ctx, in, format, sink)
	if err != nil && sink.written {
		panic(http.ErrAbortHandler)
	}
	if err != nil {
		w.Header().Del("Content-Disposition")
	}
	return err
}

type responseSink struct {
	w       http.ResponseWriter
	ending  string
	written bool
}

func (s *responseSink) Begin(task events.TaskID, point events.Point) {
	name := path.Base(point.Source.Name) + "-" + point.ID.Short() + s.ending
	s.w.Header().Set(taskHeader, string(task))
	s.w.Header().Set("Content-Type", "application/octet-stream")
	s.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
}

func (s *responseSink) Abort() {
	_ = http.NewResponseController(s.w).SetWriteDeadline(time.Now()) // every server here supports it
}

func (s *responseSink) Write(p []byte) (int, error) {
	if !s.written {
		// The client must have the header even if the first write is the last.
		s.written = true
		if err := http.NewResponseController(s.w).Flush(); err != nil {
			return 0, err
		}
	}
	return s.w.Write(p)
}

// Call gives consume the bytes. They are good only if it returns nil. The task is
// zero if the request was refused.
func (o DownloadOperation) Call(ctx context.Context, c *Client, in app.Selection, consume func(task events.TaskID, body io.Reader) error) (app.Task, error) {
	request, err := newRequest(ctx, http.MethodPost, o.path, downloadInput{Body: in})
	if err != nil {
		return app.Task{}, err
	}
	response, err := c.Do(request)
	if err != nil {
		return app.Task{}, err
	}
	id := events.TaskID(response.Header.Get(taskHeader))
	consumed := consume(id, response.Body)
	_ = response.Body.Close() // hanging up cancels the restore, if it is still going

	task, err := GetTask.Call(context.WithoutCancel(ctx), c, app.TaskQuery{ID: string(id), WaitMillis: settleMillis})
	if task.State == events.Failed && (consumed == nil || errors.Is(consumed, io.ErrUnexpectedEOF) || task.Error.Code == events.CodeDamaged) {
		return task, task.Error
	}
	return task, cmp.Or(consumed, err, task.Failure())
}

// settleMillis is how long a download waits for its restore to be cleaned up.
const settleMillis = 30_000

// One disk of a point, for a machine with no ZFS.
var (
	DownloadDisk        = defineDownload("download-disk", "POST download/disk", "Download one disk of a point as a raw image", export.Image)
	DownloadDiskStreams = defineDownload("download-disk-streams", "POST download/disk-streams",
		"Download the send streams of one disk, back to back", export.Streams)
)
