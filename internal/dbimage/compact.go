package dbimage

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"

	"github.com/synvault/synvault/internal/diskspace"
)

const (
	// tolerableWaste is the share of an image that may be left-overs before a
	// rewrite is worth its time, which is more than the rest of a backup takes.
	tolerableWaste = 0.03
	sampledPages   = 509
)

// Compact rewrites the image if deletions have left more than a trace in it.
func Compact(ctx context.Context, path string) error {
	h, share, err := waste(path)
	if err != nil || share <= tolerableWaste {
		return err
	}
	return rewrite(ctx, path, h.pageSize())
}

// Repage rewrites the image unless its pages have the given size.
func Repage(ctx context.Context, path string, pageSize int64) error {
	h, _, err := waste(path)
	if err != nil || h.pageSize() == pageSize {
		return err
	}
	return rewrite(ctx, path, pageSize)
}

// rewrite replaces the image by a compact one with pages of the given size.
// Unlike a plain VACUUM, it keeps every rowid.
func rewrite(ctx context.Context, path string, pageSize int64) error {
	size, err := Size(path)
	if err != nil {
		return err
	}
	if err := diskspace.Require(filepath.Dir(path), size); err != nil {
		return err
	}
	fresh := path + ".new"
	err = With(path, func(db DB) error {
		_, err := db.ExecContext(ctx, fmt.Sprintf("PRAGMA page_size = %d; VACUUM INTO ?", pageSize), URI(fresh, "rwc"))
		return err
	})
	if err != nil {
		return fmt.Errorf("compact the image: %w", err)
	}
	return os.Rename(fresh, path)
}

// waste estimates the share of an image that is free pages or dead rows.
func waste(path string) (header, float64, error) {
	file, err := os.Open(path)
	if err != nil {
		return header{}, 0, err
	}
	defer file.Close()
	h, err := readHeader(file)
	if err != nil {
		return h, 0, err
	}
	page := make([]byte, h.pageSize())
	samples, dead := min(sampledPages, h.pages()-1), 0
	for i := range samples {
		if _, err := file.ReadAt(page, (1+i*(h.pages()-1)/samples)*h.pageSize()); err != nil {
			return h, 0, err
		}
		dead += deadBytes(page)
	}
	return h, float64(h.freePages())/float64(h.pages()) + float64(dead)/float64(max(1, samples)*h.pageSize()), nil
}

// deadBytes counts what deleted rows have left in a leaf page: its chain of
// free blocks, and whatever is not zero between its cell pointers and cells.
func deadBytes(page []byte) int {
	const indexLeaf, tableLeaf, leafHeaderBytes = 10, 13, 8
	if page[0] != indexLeaf && page[0] != tableLeaf {
		return 0
	}
	number := func(at int) int { return int(binary.BigEndian.Uint16(page[at:])) }
	dead := 0
	if from, to := leafHeaderBytes+2*number(3), number(5); from < to && to <= len(page) {
		dead = to - from - bytes.Count(page[from:to], []byte{0})
	}
	for last, block := 0, number(1); block > last && block+4 <= len(page); last, block = block, number(block) {
		dead += number(block + 2)
	}
	return dead
}
