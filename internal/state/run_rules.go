package state

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/synvault/synvault/pkg/events"
)

// MaxStreams is the most datasets that one run takes.
const MaxStreams = 5000

var (
	sha256Hex   = regexp.MustCompile(`^[0-9a-f]{64}$`)
	unsafeInKey = regexp.MustCompile(`[^A-Za-z0-9._-]+`)
)

// decideRunStep holds the order that makes a listed point restore: snapshot,
// every stream sent, every stream whole, the seal, the manifest.
func (s State) decideRunStep(task Task, payload events.TaskPayload) (*events.Event, error) {
	var allowed, repeated bool
	switch p := payload.(type) {
	case events.SnapshotTaken:
		if task.Run.Streams > 0 {
			return done()
		}
		if task.Noun == events.TaskRun && task.Prepared {
			return s.decideSnapshot(task, p)
		}
	case events.UploadOpened:
		upload, found := s.Upload(task.ID, p.Stream)
		allowed, repeated = found && !upload.Sent(), upload.IDs[p.Piece] != ""
	case events.StreamSent:
		upload, found := s.Upload(task.ID, p.Stream)
		allowed, repeated = found && upload.Covers(p), upload.Sent()
	case events.StreamUploaded:
		upload, _ := s.Upload(task.ID, p.Stream)
		allowed, repeated = upload.Sent() && len(p.Pieces) > 0, upload.Whole()
	case events.RunSealed:
		allowed, repeated = task.Run.Streams > 0 && task.Run.Uploaded == task.Run.Streams, task.Run.Sealed
	case events.ManifestCommitted:
		allowed = task.Run.Sealed
	}
	switch {
	case repeated:
		return done()
	case !allowed:
		return task.wrongState(payload)
	}
	return task.emit(payload)
}

// Covers reports whether a host's account of a stream fits the uploads opened.
func (u Upload) Covers(sent events.StreamSent) bool {
	return sha256Hex.MatchString(sent.SHA256) && sent.Bytes >= 0 && sent.PlainBytes >= 0 && sent.PieceBytes > 0 &&
		int64(len(u.IDs)) == max(0, sent.Bytes-1)/sent.PieceBytes+1
}

// decideSnapshot names the files itself: no path comes from a host.
func (s State) decideSnapshot(task Task, p events.SnapshotTaken) (*events.Event, error) {
	if n := len(p.Snapshot.Streams); n == 0 || n > MaxStreams {
		return refuse(events.CodeSnapshotFailed, "a run takes from 1 to %d datasets, and this one has %d", MaxStreams, n)
	}
	request, _ := s.Request(task.ID).(events.RunRequested)
	bases := map[string]bool{"": true}
	if task.Run.Parent != "" {
		for _, stream := range request.Base.Streams {
			bases[stream.GUID] = true
		}
	}

	p.Snapshot.Streams = slices.Clone(p.Snapshot.Streams)
	for i := range p.Snapshot.Streams {
		stream := &p.Snapshot.Streams[i]
		if !bases[stream.FromGUID] {
			return refuse(events.CodeSnapshotFailed, "the stream of %s builds on a snapshot that the repository does not hold", stream.Dataset)
		}
		stream.Stored = events.Stored{File: StreamFile(i, stream.Label, request.Encoding)}
	}
	return task.emit(p)
}

// StreamFile returns the path of a stream within its run's folder.
func StreamFile(index int, label string, encoding events.Encoding) string {
	const maxLabel = 120
	label = unsafeInKey.ReplaceAllString(label, "_")
	label = strings.TrimRight(label[max(0, len(label)-maxLabel):], ".")
	return fmt.Sprintf("streams/%02d-%s%s", index, label, encoding.Suffix())
}
