package config

import (
	"errors"
	"fmt"
	"net/url"
)

// Alerts is the [alerts] section.
type Alerts struct {
	Webhooks []Webhook `toml:"webhooks"`
	Pings    []Ping    `toml:"pings"`
}

// WebhookFormat is the shape of a webhook's body.
type WebhookFormat string

// The formats. No format means JSON.
const (
	WebhookJSON  WebhookFormat = "json"
	WebhookSlack WebhookFormat = "slack"
)

// Webhook is an [[alerts.webhooks]] section: where problems are posted.
type Webhook struct {
	URL    string        `toml:"url"`
	Format WebhookFormat `toml:"format"`
}

// Ping is an [[alerts.pings]] section: a URL to get after each good run.
type Ping struct {
	URL string `toml:"url"`
	// Job is the name of the only job whose runs count, if set.
	Job string `toml:"job"`
}

func (a Alerts) validate() error {
	var problems []error
	for i, hook := range a.Webhooks {
		problems = append(problems, checkAlertURL("webhook", i, hook.URL),
			must(hook.Format == "" || hook.Format == WebhookJSON || hook.Format == WebhookSlack,
				fmt.Sprintf(`the format of webhook %d must be "json" or "slack"`, i+1)))
	}
	for i, ping := range a.Pings {
		problems = append(problems, checkAlertURL("ping", i, ping.URL))
	}
	return errors.Join(problems...)
}

// checkAlertURL does not quote the URL, which is often a secret.
func checkAlertURL(noun string, i int, address string) error {
	u, err := url.Parse(address)
	return must(err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "",
		fmt.Sprintf("the url of %s %d must be a whole http:// or https:// URL", noun, i+1))
}
