package api

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/pkg/events"
)

// Feed is the operation that streams the log as server-sent events.
var Feed = defineFeed()

// FeedOperation is the type of [Feed].
type FeedOperation struct{ path string }

func defineFeed() FeedOperation {
	described := describe("watch-events", "GET events", ok, "Follow the log as server-sent events")
	described.Responses = map[string]*huma.Response{"200": {
		Description: "Each message's id is a sequence in the log, and its data is a CloudEvent.",
		Content:     map[string]*huma.MediaType{"text/event-stream": {}},
	}}
	routes = append(routes, func(api huma.API, a *app.App) {
		huma.Register(api, described, func(_ context.Context, query *app.FeedQuery) (*huma.StreamResponse, error) {
			return &huma.StreamResponse{Body: func(ctx huma.Context) {
				r, w := humago.Unwrap(ctx)
				ServeFeed(w, r, a, *query)
			}}, nil
		})
	})
	return FeedOperation{path: described.Path}
}

// ServeFeed answers with server-sent events, for as long as the client stays.
func ServeFeed(w http.ResponseWriter, r *http.Request, a *app.App, query app.FeedQuery) {
	// Fix the start before the client hears anything, so that it misses nothing after.
	if query.After == 0 && query.Last == 0 {
		query.After, query.Last = a.Log.Sequence(), math.MaxInt64
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	flusher := http.NewResponseController(w)
	err := flusher.Flush()
	if err == nil {
		err = a.Feed(r.Context(), query, func(sequence uint64, event events.Event) error {
			data, err := json.Marshal(event)
			if err == nil {
				_, err = fmt.Fprintf(w, "id: %d\ndata: %s\n\n", sequence, data)
			}
			return errors.Join(err, flusher.Flush())
		})
	}
	if err != nil {
		panic(http.ErrAbortHandler)
	}
}

// Call calls see with each event, until the feed or ctx ends.
func (o FeedOperation) Call(ctx context.Context, c *Client, query app.FeedQuery, see func(sequence uint64, event events.Event) error) error {
	request, err := newRequest(ctx, http.MethodGet, o.path, query)
	if err != nil {
		return err
	}
	response, err := c.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()

	var sequence uint64
	for lines := bufio.NewReader(response.Body); err == nil; {
		var line string
		if line, err = lines.ReadString('\n'); err != nil {
			break
		}
		switch field, value, _ := strings.Cut(strings.TrimSpace(line), ": "); field {
		case "id":
			sequence, err = strconv.ParseUint(value, 10, 64)
		case "data":
			var event events.Event
			if err = json.Unmarshal([]byte(value), &event); err == nil {
				err = see(sequence, event)
			}
		}
	}
	if ctx.Err() != nil || query.Once && errors.Is(err, io.EOF) {
		return nil
	}
	return fmt.Errorf("follow the events: %w", err)
}
