package bundle

import (
	"archive/tar"
	"encoding/json"
	"fmt"
	"io"
	"time"
)

// Write writes a bundle, calling image for each partition's gzipped bytes. It
// writes the manifest only if they all were as the manifest says.
func Write(w io.Writer, manifest Manifest, image func(id int, w io.Writer) error) error {
	archive := tar.NewWriter(w)
	begin := func(name string, size int64) error {
		return archive.WriteHeader(&tar.Header{
			Name: name, Size: size, Mode: 0o600, ModTime: time.UnixMilli(manifest.CreatedAtMillis).Truncate(time.Second),
		})
	}
	for _, id := range manifest.ids() {
		entry, summer := manifest.Partitions[id], NewSummer()
		if err := begin(FileName(id), entry.SizeBytes); err != nil {
			return err
		}
		if err := image(id, io.MultiWriter(archive, summer)); err != nil {
			return fmt.Errorf("write %s: %w", FileName(id), err)
		}
		if err := summer.Sum().Match(id, entry); err != nil {
			return err
		}
	}
	body, err := json.MarshalIndent(manifest, "", "  ")
	if err != nil {
		return err
	}
	if err := begin(manifestName, int64(len(body))); err != nil {
		return err
	}
	if _, err := archive.Write(body); err != nil {
		return err
	}
	return archive.Close()
}
