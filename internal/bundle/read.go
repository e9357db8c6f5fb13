package bundle

import (
	"archive/tar"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
)

const (
	anyCount         = 0
	maxManifestBytes = 8 << 20
	// maxPaddingBytes is far more than any tar's blocking factor adds.
	maxPaddingBytes = 4 << 20
)

var partitionTag = regexp.MustCompile(`^partition-([1-9][0-9]{0,5})\.db\.gz$`)

// Slot says where one partition's image goes, and how large it may be.
type Slot struct {
	Path  string
	Limit int64
}

// Read unpacks a bundle, in whatever order its entries come, into the slots of
// partitions 1..N. It fails unless the bundle is whole and is just what its
// manifest says. It does not look inside the images' pages.
func Read(r io.Reader, slots []Slot) (Manifest, error) {
	return read(r, len(slots), func(id int, image io.Reader) (Sum, error) {
		return Inflate(image, slots[id-1].Path, slots[id-1].Limit)
	})
}

// Copy passes a bundle on, and fails unless that is whole and its sizes and
// digests are those in its manifest.
func Copy(w io.Writer, r io.Reader) (Manifest, error) {
	buffer := make([]byte, blockBytes)
	return read(io.TeeReader(r, w), anyCount, func(_ int, image io.Reader) (Sum, error) {
		summer := NewSummer()
		_, err := io.CopyBuffer(summer, image, buffer)
		return summer.Sum(), err
	})
}

func read(r io.Reader, count int, take func(id int, image io.Reader) (Sum, error)) (Manifest, error) {
	source := &endWatcher{Reader: r}
	contents := contents{count: count, take: take, seen: map[string]bool{}, sums: map[int]Sum{}}
	err := contents.unpack(tar.NewReader(source))
	switch {
	case source.failure != nil:
		return Manifest{}, fmt.Errorf("the bundle broke off: %w", source.failure)
	case source.ended:
		// A whole tar says that it is over before its bytes run out.
		return Manifest{}, fmt.Errorf("the bundle is cut short: it ends after %d bytes", source.bytes)
	case err != nil:
		return Manifest{}, err
	}
	if err := readPadding(r); err != nil {
		return Manifest{}, err
	}
	return contents.manifest, contents.match()
}

// contents is what has been found in a bundle so far.
type contents struct {
	count    int
	take     func(id int, image io.Reader) (Sum, error)
	seen     map[string]bool
	sums     map[int]Sum
	manifest Manifest
}

func (c *contents) unpack(archive *tar.Reader) error {
	for {
		entry, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("the bundle is not a plain tar, or is damaged: %w", err)
		}
		if err := c.add(entry, archive); err != nil {
			return err
		}
	}
}

func (c *contents) add(entry *tar.Header, body io.Reader) error {
	name := strings.TrimPrefix(entry.Name, "./")
	if c.seen[name] {
		return fmt.Errorf("the bundle holds %.80q twice", entry.Name)
	}
	c.seen[name] = true
	tag := partitionTag.FindStringSubmatch(name)
	switch {
	case entry.Typeflag == tar.TypeDir && (name == "" || name == "."):
		return nil
	case tag == nil && name != manifestName:
		return fmt.Errorf("the bundle holds %.80q: only %s and partition-<id>.db.gz belong there", entry.Name, manifestName)
	case entry.Typeflag != tar.TypeReg:
		return fmt.Errorf("%s in the bundle is not a plain file", name)
	case tag == nil:
		return c.addManifest(entry.Size, body)
	}
	id, _ := strconv.Atoi(tag[1]) // the pattern admits only small numbers
	if c.count != anyCount && id > c.count {
		return fmt.Errorf("the bundle holds %s and the cluster has a partition count of %d: %s", name, c.count, sameCountRule)
	}
	sum, err := c.take(id, body)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	c.sums[id] = sum
	return nil
}

func (c *contents) addManifest(size int64, body io.Reader) error {
	if size > maxManifestBytes {
		return fmt.Errorf("%s has %d bytes, and the limit is %d", manifestName, size, maxManifestBytes)
	}
	text, err := io.ReadAll(body)
	if err != nil {
		return err
	}
	// Another version may differ in any other field.
	var version struct{ FormatVersion int }
	if json.Unmarshal(text, &version) == nil && version.FormatVersion != formatVersion {
		return Manifest{FormatVersion: version.FormatVersion}.Fits(c.count)
	}
	if err := json.Unmarshal(text, &c.manifest); err != nil {
		return fmt.Errorf("%s is damaged: %w", manifestName, err)
	}
	return c.manifest.Fits(cmp.Or(c.count, c.manifest.PartitionCount))
}

func (c *contents) match() error {
	if !c.seen[manifestName] {
		return fmt.Errorf("the bundle has no %s, so the backup that wrote it did not finish", manifestName)
	}
	for _, id := range c.manifest.ids() {
		sum, found := c.sums[id]
		if !found {
			return fmt.Errorf("the bundle lacks %s", FileName(id))
		}
		if err := sum.Match(id, c.manifest.Partitions[id]); err != nil {
			return err
		}
	}
	return nil
}

// readPadding reads the zeros that tar adds after its end.
func readPadding(r io.Reader) error {
	rest, err := io.ReadAll(io.LimitReader(r, maxPaddingBytes+1))
	if err != nil {
		return err
	}
	if len(rest) > maxPaddingBytes || len(bytes.Trim(rest, "\x00")) > 0 {
		return errors.New("the bundle goes on after the end of its tar")
	}
	return nil
}

// endWatcher notes whether its reader was asked for more than it had.
type endWatcher struct {
	io.Reader
	bytes   int64
	ended   bool
	failure error
}

func (w *endWatcher) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	w.bytes += int64(n)
	if errors.Is(err, io.EOF) {
		w.ended = w.ended || n < len(p)
	} else if err != nil {
		w.failure = err
	}
	return n, err
}
