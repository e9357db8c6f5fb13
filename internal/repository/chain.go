package repository

import (
	"context"
	"errors"
	"slices"

	"github.com/synvault/synvault/internal/objectstore"
	"github.com/synvault/synvault/internal/stall"
	"github.com/synvault/synvault/pkg/events"
)

// Chain is a point's manifest followed by those of its ancestors, back to a full.
type Chain []Manifest

// Resolve reads a point's chain. digestOf gives the digest that a manifest is
// known to have, or "".
func (r Repository) Resolve(ctx context.Context, job events.JobID, run events.TaskID, digestOf func(events.TaskID) string) (Chain, error) {
	var chain Chain
	for id := run; id != ""; id = chain[len(chain)-1].ChainParent {
		manifest, err := r.ReadManifest(ctx, job, id, digestOf(id))
		if err != nil {
			return nil, err
		}
		if n := len(chain); n > 0 && manifest.Sequence >= chain[n-1].Sequence {
			return nil, damaged(chain[n-1].RunID, "%s names a parent that is not older", ManifestPath(job, chain[n-1].RunID))
		}
		chain = append(chain, manifest)
	}
	return chain, nil
}

// Plan follows each stream of the chain's first point back to a full stream.
// Streams are matched by snapshot GUID, since datasets come, go and are renamed.
func (c Chain) Plan() (events.Plan, error) {
	byGUID := make([]map[string]events.Stream, len(c))
	for i, manifest := range c {
		byGUID[i] = map[string]events.Stream{}
		for _, stream := range manifest.Streams {
			stream.Properties = nil // only the point's own apply
			byGUID[i][stream.GUID] = stream
		}
	}

	plan := events.Plan{Manifest: c[0].Manifest}
	for _, stream := range c[0].Streams {
		var links []events.Link
		for depth := 0; ; depth++ {
			links = append(links, c[depth].Link(stream))
			if stream.FromGUID == "" {
				break
			}
			var base events.Stream
			if depth+1 < len(c) {
				base = byGUID[depth+1][stream.FromGUID]
			}
			if base.File == "" {
				return plan, damaged(c[depth].RunID, "%s builds on a snapshot that its parent point does not hold",
					FilePath(c[depth].JobID, c[depth].RunID, stream.File))
			}
			stream = base
		}
		slices.Reverse(links)
		plan.Chains = append(plan.Chains, links)
	}
	return plan, nil
}

// Link returns one of the manifest's streams as a link of a plan.
func (m Manifest) Link(stream events.Stream) events.Link {
	return events.Link{RunID: m.RunID, Encoding: m.Encoding, Stream: stream}
}

// CheckFiles checks that each file of some links is there and of the right size.
func (r Repository) CheckFiles(ctx context.Context, job events.JobID, links ...events.Link) error {
	for _, link := range links {
		for _, piece := range link.Stream.Pieces {
			ref := pieceRef(job, link.RunID, piece)
			switch object, err := r.Store.Stat(ctx, ref); {
			case errors.Is(err, objectstore.ErrNotFound):
				return damaged(link.RunID, "%s is missing", ref.Key)
			case err != nil:
				return err
			case object.Size != piece.Bytes:
				return damaged(link.RunID, "%s has %d bytes where its manifest says %d", ref.Key, object.Size, piece.Bytes)
			}
			stall.Touch(ctx)
		}
	}
	return nil
}
