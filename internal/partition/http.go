package partition

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/synvault/synvault/internal/dbimage"
)

const (
	maxReplyBytes     = 16 << 20
	maxComplaintBytes = 1 << 10
)

// httpAPI is rqlite's HTTP API.
type httpAPI struct {
	client *http.Client
}

func newHTTPAPI(config *tls.Config) httpAPI {
	return httpAPI{&http.Client{
		Transport: &http.Transport{
			DialContext: dialer.DialContext, TLSClientConfig: config, DisableKeepAlives: true, DisableCompression: true,
			ExpectContinueTimeout: time.Second,
		},
		// Following a 301 would turn a POST into a GET.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// reply is the body of a 200, which may well report a failure.
type reply struct {
	Error   string `json:"error"`
	Results []struct {
		Error  string      `json:"error"`
		Values [][1]string `json:"values"`
	} `json:"results"`
}

func (h httpAPI) query(ctx context.Context, node *url.URL, level consistency, query string) ([]string, error) {
	body, err := json.Marshal([]string{query})
	if err != nil {
		return nil, err
	}
	levels := map[consistency]string{weak: "weak", strong: "strong"}
	answer, err := h.post(ctx, node, "db/query", "redirect&level="+levels[level], "application/json",
		io.NewSectionReader(bytes.NewReader(body), 0, int64(len(body))))
	if err != nil {
		return nil, err
	}
	if len(answer.Results) != 1 {
		return nil, failure(fmt.Sprintf("%d results for one query", len(answer.Results)))
	}
	var values []string
	for _, row := range answer.Results[0].Values {
		values = append(values, row[0])
	}
	return values, nil
}

// backup asks for an online copy. The leader is spared vacuuming and
// compressing it, and, unlike with a plain backup, can go on taking snapshots.
func (h httpAPI) backup(ctx context.Context, node *url.URL) (io.ReadCloser, error) {
	return h.get(ctx, node, "db/backup", "redirect&fmt=delete")
}

func (h httpAPI) load(ctx context.Context, node *url.URL, image *io.SectionReader) error {
	_, err := h.post(ctx, node, "db/load", "redirect", "application/octet-stream", image)
	return err
}

func (h httpAPI) index(ctx context.Context, node *url.URL) (string, error) {
	// Any node answers for its own index, and a follower's lags.
	if _, err := h.query(ctx, node, weak, probeQuery); err != nil && !errors.Is(err, dbimage.ErrDamaged) {
		return "", err
	}
	body, err := h.get(ctx, node, "status", "key=store.db_applied_index")
	if err != nil {
		return "", err
	}
	var index uint64
	err = decode(body, &index)
	return strconv.FormatUint(index, 10), err
}

func (h httpAPI) get(ctx context.Context, node *url.URL, path, query string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, endpoint(node, path, query), nil)
	if err != nil {
		return nil, err
	}
	return h.send(request, node)
}

func (h httpAPI) post(ctx context.Context, node *url.URL, path, query, contentType string, body *io.SectionReader) (reply, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint(node, path, query), body)
	if err != nil {
		return reply{}, err
	}
	// With a length, a server can tell a broken upload from a whole one.
	request.ContentLength = body.Size()
	request.Header.Set("Content-Type", contentType)
	// A refusal that came in mid-upload would be lost in a reset connection.
	request.Header.Set("Expect", "100-continue")
	response, err := h.send(request, node)
	if err != nil {
		return reply{}, err
	}
	var answer reply
	if err := decode(response, &answer); err != nil {
		return reply{}, err
	}
	complaint := answer.Error
	for _, result := range answer.Results {
		complaint = cmp.Or(complaint, result.Error)
	}
	return answer, reported(complaint)
}

// send returns the body of a 200.
func (h httpAPI) send(request *http.Request, node *url.URL) (io.ReadCloser, error) {
	response, err := h.client.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // without the URL
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusUnauthorized:
		return nil, errUnauthorized
	case http.StatusMovedPermanently:
		return nil, notLeaderError{leader: redirected(response, node)}
	case http.StatusServiceUnavailable:
		return nil, notLeaderError{}
	}
	complaint, _ := io.ReadAll(io.LimitReader(response.Body, maxComplaintBytes)) // the status will do
	return nil, cmp.Or(reported(string(complaint)), error(failure(response.Status)))
}

// redirected returns the leader that a follower names. It gets the follower's
// login, so it is never reached by a less private scheme.
func redirected(response *http.Response, follower *url.URL) *url.URL {
	location, err := response.Location()
	if err != nil {
		return nil
	}
	return &url.URL{Scheme: follower.Scheme, User: follower.User, Host: location.Host}
}

func endpoint(node *url.URL, path, query string) string {
	address := node.JoinPath(path)
	address.RawQuery = query
	return address.String()
}

func decode[T reply | uint64](body io.ReadCloser, into *T) error {
	defer body.Close()
	if err := json.NewDecoder(io.LimitReader(body, maxReplyBytes)).Decode(into); err != nil {
		return fmt.Errorf("the reply is not rqlite's: %w", err)
	}
	return nil
}
