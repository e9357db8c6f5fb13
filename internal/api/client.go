package api

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"time"

	quickjson "github.com/goccy/go-json"

	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/pkg/events"
)

// Client calls a server.
type Client struct {
	Server    *url.URL
	Token     string
	Transport http.RoundTripper
}

// Do sends a request whose URL is only a path and a query. An error status comes
// back as the error that it carries.
func (c *Client) Do(request *http.Request) (*http.Response, error) {
	request.URL = c.Server.ResolveReference(request.URL)
	request.Header.Set("Authorization", "Bearer "+c.Token)
	response, err := c.Transport.RoundTrip(request)
	if err != nil {
		if request.Context().Err() != nil {
			return nil, context.Cause(request.Context())
		}
		return nil, events.Errorf(events.CodeUnavailable, "the server did not answer: %w", err)
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response, nil
	}
	defer response.Body.Close()
	var problem events.Error
	if json.NewDecoder(io.LimitReader(response.Body, maxBodyBytes)).Decode(&problem) != nil || problem.Code == "" {
		return nil, events.Errorf(events.CodeUnavailable, "the server answered %s", response.Status)
	}
	return nil, &problem
}

// Call performs the operation.
func (o Operation[In, Out]) Call(ctx context.Context, c *Client, in In) (out Out, err error) {
	request, err := newRequest(ctx, o.method, o.path, in)
	if err != nil {
		return out, err
	}
	response, err := c.Do(request)
	if err != nil {
		return out, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil {
		err = quickjson.Unmarshal(body, &out)
	}
	if err != nil {
		return out, events.Errorf(events.CodeUnavailable, "read the server's answer: %w", err)
	}
	return out, nil
}

// All calls a list operation page after page. paging is the part of in to advance.
func All[In, Item any](ctx context.Context, c *Client, list Operation[In, app.Page[Item]], in *In, paging *app.Paging) ([]Item, error) {
	const largestPage = 1000
	all := []Item{}
	for paging.Limit = largestPage; ; {
		page, err := list.Call(ctx, c, *in)
		if all = append(all, page.Items...); err != nil || page.Next == "" {
			return all, err
		}
		paging.After = page.Next
	}
}

// newRequest fills a request from the tags that the server reads it by.
func newRequest[In any](ctx context.Context, method, path string, in In) (*http.Request, error) {
	var body []byte
	query, fields := url.Values{}, reflect.ValueOf(in)
	for _, field := range reflect.VisibleFields(fields.Type()) {
		value := fields.FieldByIndex(field.Index)
		switch inPath, inQuery := field.Tag.Get("path"), field.Tag.Get("query"); {
		case inPath != "":
			if strings.Trim(value.String(), ".") == "" {
				return nil, events.Errorf(events.CodeInvalid, "%q is not a name or an id", value.String())
			}
			path = strings.Replace(path, "{"+inPath+"}", url.PathEscape(value.String()), 1)
		case inQuery != "" && !value.IsZero():
			query.Set(inQuery, queryText(value))
		case field.Name == "Body":
			var err error
			if body, err = json.Marshal(value.Interface()); err != nil {
				return nil, err
			}
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, path+"?"+query.Encode(), bytes.NewReader(body))
	if err == nil && body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	return request, err
}

func queryText(value reflect.Value) string {
	if t, isTime := reflect.TypeAssert[time.Time](value); isTime {
		return t.Format(time.RFC3339Nano)
	}
	return fmt.Sprint(value)
}
