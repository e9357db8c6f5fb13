// Package alert tells the outside about concerns: it decides which notices are
// due on each channel, and sends them over HTTP.
package alert

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/pkg/events"
)

const sendTimeout = 10 * time.Second

// A redirect would turn a POST into a GET, and the notice would be lost with a 200.
var client = &http.Client{
	Timeout:       sendTimeout,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Channel is one webhook or ping. Its URL is a secret, and is never shown.
type Channel struct {
	// ID names the channel in the log, and Name to people.
	ID, Name string

	url string
	// body is nil for a ping, and job is then the only job that counts, if set.
	body func(events.Notice) any
	job  string
}

// Channels returns the configured channels.
func Channels(settings config.Alerts) []Channel {
	var channels []Channel
	for i, hook := range settings.Webhooks {
		channel := newChannel("webhook", i, hook.URL)
		channel.body = func(notice events.Notice) any { return notice }
		if hook.Format == config.WebhookSlack {
			channel.body = slackMessage
		}
		channels = append(channels, channel)
	}
	for i, ping := range settings.Pings {
		channel := newChannel("ping", i, ping.URL)
		channel.job = ping.Job
		channels = append(channels, channel)
	}
	return channels
}

func newChannel(noun string, i int, address string) Channel {
	digest := sha256.Sum256([]byte(noun + " " + address))
	return Channel{ID: hex.EncodeToString(digest[:8]), Name: fmt.Sprintf("%s %d", noun, i+1), url: address}
}

// Ping reports whether the channel hears of good runs, and not of concerns.
func (c Channel) Ping() bool { return c.body == nil }

// Send delivers a notice, once.
func (c Channel) Send(ctx context.Context, notice events.Notice) error {
	err := c.send(ctx, notice)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	if err != nil {
		return fmt.Errorf("%s: %w", c.Name, err)
	}
	return nil
}

func (c Channel) send(ctx context.Context, notice events.Notice) error {
	method, body := http.MethodGet, new(bytes.Buffer)
	if !c.Ping() {
		method = http.MethodPost
		if err := json.NewEncoder(body).Encode(c.body(notice)); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.url, body)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "synvault")
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return nil
}

// slackEscaper keeps a program's stderr from becoming a link or a mention.
var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func slackMessage(notice events.Notice) any {
	prefix := "synvault: "
	if notice.Status == events.Resolved {
		prefix = "synvault, resolved: "
	}
	return struct {
		Text     string `json:"text"`
		Markdown bool   `json:"mrkdwn"`
	}{Text: prefix + slackEscaper.Replace(notice.Message)}
}
