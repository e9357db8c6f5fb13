package partition

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v7"

	"github.com/synvault/synvault/internal/dbimage"
)

const (
	// rqliteCapacity leaves room for framing under the 2 GiB of a protobuf
	// message and of a Raft log entry, each of which must hold a whole image.
	rqliteCapacity = 2000 << 20
	// silenceLimit allows for a leader that copies or replicates a large image
	// before it says anything.
	silenceLimit = 10 * time.Minute
	probeLimit   = 10 * time.Second
	probePause   = 100 * time.Millisecond
	probeQuery   = "SELECT 'ready'"
	// attempts bounds how often one request follows the lead to another node.
	attempts = 3
)

// rqlite is a partition that is replicated over several nodes.
type rqlite struct {
	nodes    []*url.URL
	protocol protocol
	patience time.Duration
	leader   *url.URL
}

func (r *rqlite) Capacity() int64 { return rqliteCapacity }
func (r *rqlite) Close() error    { return nil }

func (r *rqlite) Ready(ctx context.Context) (err error) {
	r.leader, err = backoff.Retry(ctx, func() (*url.URL, error) { return r.findLeader(ctx) },
		backoff.WithBackOff(backoff.NewConstantBackOff(probePause)), backoff.WithMaxElapsedTime(r.patience))
	return backoff.LastError(err)
}

func (r *rqlite) Column(ctx context.Context, query string) (values []string, err error) {
	err = r.onLeader(ctx, func(leader *url.URL) error {
		values, err = r.protocol.query(ctx, leader, weak, query)
		return err
	})
	return values, err
}

func (r *rqlite) Mark(ctx context.Context) (index string, err error) {
	err = r.onLeader(ctx, func(leader *url.URL) error {
		index, err = r.protocol.index(ctx, leader)
		return err
	})
	return index, err
}

func (r *rqlite) Fetch(ctx context.Context, path string) (at time.Time, err error) {
	err = r.onLeader(ctx, func(leader *url.URL) error {
		at = time.Now()
		image, err := r.protocol.backup(ctx, leader)
		if err != nil {
			return err
		}
		defer image.Close()
		return dbimage.Receive(path, image, Unlimited)
	})
	return at, err
}

func (r *rqlite) Load(ctx context.Context, path string) error {
	image, err := os.Open(path)
	if err != nil {
		return err
	}
	defer image.Close()
	size, err := dbimage.Size(path)
	if err != nil {
		return err
	}
	// A load whose outcome is unknown may be sent again: it is the same image.
	return r.onLeader(ctx, func(leader *url.URL) error {
		return r.protocol.load(ctx, leader, io.NewSectionReader(image, 0, size))
	})
}

// onLeader makes a request of the leader, and again of its successor if it
// dies or steps down meanwhile.
func (r *rqlite) onLeader(ctx context.Context, request func(leader *url.URL) error) error {
	for attempt := 1; ; attempt++ {
		if r.leader == nil {
			if err := r.Ready(ctx); err != nil {
				return err
			}
		}
		err := request(r.leader)
		if err == nil {
			return nil
		}
		if final(err) || attempt == attempts || ctx.Err() != nil {
			return fmt.Errorf("%s: %w", r.leader.Host, err)
		}
		r.leader = nil
	}
}

// findLeader asks all nodes at once, so that a silent one costs no time.
func (r *rqlite) findLeader(ctx context.Context) (*url.URL, error) {
	ctx, cancel := context.WithTimeout(ctx, probeLimit)
	defer cancel()
	type answer struct {
		leader *url.URL
		err    error
	}
	answers := make(chan answer, len(r.nodes))
	for _, node := range r.nodes {
		go func() {
			leader, err := r.probe(ctx, node)
			answers <- answer{leader, err}
		}()
	}
	var reasons []string
	refusals := 0
	for range r.nodes {
		answer := <-answers
		if answer.err == nil {
			return answer.leader, nil
		}
		if errors.Is(answer.err, errUnauthorized) {
			refusals++
		}
		reasons = append(reasons, answer.err.Error())
	}
	if refusals == len(r.nodes) {
		return nil, backoff.Permanent(errUnauthorized)
	}
	slices.Sort(reasons)
	return nil, fmt.Errorf("no leader answers (%s)", strings.Join(reasons, "; "))
}

// probe returns the node if it leads, or the leader that it names if that does.
func (r *rqlite) probe(ctx context.Context, node *url.URL) (*url.URL, error) {
	_, err := r.protocol.query(ctx, node, strong, probeQuery)
	if hint, ok := errors.AsType[notLeaderError](err); ok && hint.leader != nil && !r.lists(hint.leader) {
		node = hint.leader
		_, err = r.protocol.query(ctx, node, strong, probeQuery)
	}
	if err != nil && !errors.Is(err, dbimage.ErrDamaged) {
		return nil, fmt.Errorf("%s: %w", node.Host, err)
	}
	return node, nil
}

func (r *rqlite) lists(node *url.URL) bool {
	return slices.ContainsFunc(r.nodes, func(listed *url.URL) bool { return listed.Host == node.Host })
}
