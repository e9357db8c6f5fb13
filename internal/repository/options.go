package repository

import (
	"context"
	"path"
	"slices"

	"github.com/synvault/synvault/pkg/events"
)

const optionsFile = "options.json"

// Options is how new points are protected. A repository remembers it, so that
// adding it again after a disaster does not quietly protect them less.
type Options struct {
	Encoding events.Encoding `json:"encoding"`
	LockDays int             `json:"lock_days,omitempty"`
}

// Equal reports whether two sets of options mean the same.
func (o Options) Equal(other Options) bool {
	return o.LockDays == other.LockDays && o.Encoding.Compressed == other.Encoding.Compressed &&
		slices.Equal(o.Encoding.Recipients, other.Encoding.Recipients)
}

type optionsDocument struct {
	Version int `json:"version"`
	Options
}

// ReadOptions reads options.json. Until there is one that can be read, the
// encoding in repository.json stands.
func (r Repository) ReadOptions(ctx context.Context, initial events.Encoding) (Options, error) {
	var found optionsDocument
	_, err := r.read(ctx, path.Join(root, optionsFile), &found)
	if Unusable(err) {
		return Options{Encoding: initial}, nil
	}
	return found.Options, err
}

// WriteOptions writes options.json.
func (r Repository) WriteOptions(ctx context.Context, options Options) error {
	document, err := encode(optionsDocument{Version: formatVersion, Options: options})
	if err != nil {
		return err
	}
	return r.Store.Replace(ctx, path.Join(root, optionsFile), document)
}
