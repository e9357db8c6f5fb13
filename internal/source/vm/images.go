package vm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/synvault/synvault/internal/source/vm/definition"
	"github.com/synvault/synvault/internal/source/vm/qcow2"
	"github.com/synvault/synvault/pkg/events"
)

// maxChain is libvirt's own limit on a backing chain.
const maxChain = 200

// supported reports whether synvault can tell which other files an image needs.
func supported(format string) bool {
	return slices.Contains([]string{"raw", "iso", qcow2.Format, "vdi", "vpc", "vhd"}, format)
}

// images locates a disk's whole chain. Its errors complete "disk vda ...".
func (l locator) images(ctx context.Context, disk definition.Disk) ([]events.Image, error) {
	if disk.Problem != "" {
		return nil, errors.New(disk.Problem)
	}
	var located []events.Image
	for chain := slices.Clone(disk.Images); len(chain) > 0; chain = chain[1:] {
		image := chain[0]
		if len(located) == maxChain {
			return nil, errors.New("has a backing chain without an end")
		}
		if !supported(image.Format) {
			return nil, fmt.Errorf("uses %s, whose format %s can depend on other files", image.Path, image.Format)
		}
		place, err := l.locate(ctx, image.Path)
		if err != nil {
			return nil, fmt.Errorf("uses %s, which %w", image.Path, err)
		}
		located = append(located, events.Image{DatasetPath: place, Format: image.Format})

		backing, err := backingOf(image)
		if err != nil {
			return nil, fmt.Errorf("uses %s: %w", image.Path, err)
		}
		// libvirt reads the headers only when it starts a VM.
		if len(chain) == 1 && !disk.Complete && backing.Path != "" {
			chain = append(chain, backing)
		}
	}
	return located, nil
}

// backingOf returns the backing file that an image's header names, if any.
func backingOf(image definition.Image) (definition.Image, error) {
	if image.Format != qcow2.Format {
		return definition.Image{}, nil
	}
	header, err := readHeader(image.Path)
	if err != nil || header.Backing == "" {
		return definition.Image{}, err
	}
	backing := definition.Image{Path: header.Backing, Format: header.BackingFormat}
	if !filepath.IsAbs(backing.Path) {
		// Not Join, which would resolve ".." without regard to symbolic links.
		backing.Path = filepath.Dir(image.Path) + "/" + backing.Path
	}
	if backing.Format == "" {
		backing.Format = qcow2.Format
		if _, err := readHeader(backing.Path); errors.Is(err, qcow2.ErrNotQCOW2) {
			backing.Format = "raw"
		}
	}
	return backing, nil
}

func readHeader(path string) (qcow2.Header, error) {
	file, err := os.Open(path)
	if err != nil {
		return qcow2.Header{}, err
	}
	defer file.Close()
	return qcow2.Read(file)
}

// relink makes the headers of a restored chain name the restored files. The
// definition spells the chain out too, but qemu-img goes by the headers, and
// its commit would write into the original's backing file.
func relink(chain []definition.Image) error {
	for i, image := range chain {
		backing, err := backingOf(image)
		if err != nil {
			return fmt.Errorf("%s: %w", image.Path, err)
		}
		if backing.Path == "" || i == len(chain)-1 || filepath.Clean(backing.Path) == chain[i+1].Path {
			continue
		}
		if err := renameBacking(image.Path, chain[i+1].Path); err != nil {
			return fmt.Errorf("point %s at its restored backing file: %w", image.Path, err)
		}
	}
	return nil
}

func renameBacking(path, backing string) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	header, err := qcow2.Read(file)
	if err == nil {
		err = header.Rename(file, backing)
	}
	return errors.Join(err, file.Sync(), file.Close())
}
