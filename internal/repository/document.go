package repository

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/synvault/synvault/internal/objectstore"
	"github.com/synvault/synvault/internal/stall"
)

// ErrUnknownVersion marks a document that a later synvault wrote.
var ErrUnknownVersion = errors.New("a format that this version of synvault does not know")

var errUnreadable = errors.New("not what synvault wrote")

// Unusable reports whether reading a document failed because of the document
// itself, rather than an outage.
func Unusable(err error) bool {
	return errors.Is(err, objectstore.ErrNotFound) || errors.Is(err, errUnreadable) || errors.Is(err, ErrUnknownVersion)
}

func encode[Document any](document Document) ([]byte, error) {
	text, err := json.MarshalIndent(document, "", "  ")
	return append(text, '\n'), err
}

// read decodes a versioned document and returns its bytes.
func (r Repository) read[Document any](ctx context.Context, key string, document *Document) ([]byte, error) {
	object, err := r.Store.Open(ctx, objectstore.Ref{Key: key}, 0, -1)
	if err != nil {
		return nil, err
	}
	defer object.Close()
	text, err := io.ReadAll(io.LimitReader(object, maxDocumentBytes))
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", key, err)
	}
	stall.Touch(ctx)

	var header struct{ Version int }
	if err = json.Unmarshal(text, &header); err == nil && header.Version != formatVersion {
		return nil, fmt.Errorf("%s has version %d, %w", key, header.Version, ErrUnknownVersion)
	}
	if err == nil {
		err = json.Unmarshal(text, document)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is %w: %w", key, errUnreadable, err)
	}
	return text, nil
}
