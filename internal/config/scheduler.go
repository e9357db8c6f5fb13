package config

import (
	"errors"
	"fmt"
	"net/url"
	"time"
)

// Seconds is a duration written as a whole number.
type Seconds int

// Duration converts the seconds.
func (s Seconds) Duration() time.Duration { return time.Duration(s) * time.Second }

// Scheduler is the [scheduler] section.
type Scheduler struct {
	// BootGrace holds back, after a start, all work but the slots that are on time.
	BootGrace Seconds `toml:"boot_grace_secs"`
	// CatchUpMaxRuns is how many jobs catch up after one downtime; 0 is all.
	CatchUpMaxRuns int `toml:"catchup_max_runs"`
	// CatchUpJitter spreads the catch-up runs over this long.
	CatchUpJitter Seconds `toml:"catchup_jitter_secs"`
	// RetryDelay comes before the first retry, and each later wait is longer.
	RetryDelay   Seconds `toml:"retry_delay_secs"`
	RetryMaxRuns int     `toml:"retry_max_runs"`
	// VerifyAfter is the age at which a new point is first read back.
	VerifyAfter Seconds `toml:"verify_after_secs"`
}

const (
	maxWait    Seconds = 7 * 24 * 60 * 60
	maxRetries         = 100
)

func defaultScheduler() Scheduler {
	return Scheduler{BootGrace: 60, CatchUpJitter: 300, RetryDelay: 60, RetryMaxRuns: 5, VerifyAfter: 3600}
}

func (s Scheduler) validate() error {
	wait := func(key string, value, least Seconds) error {
		return must(value >= least && value <= maxWait, fmt.Sprintf("%s must be from %d to %d, which is a week", key, least, maxWait))
	}
	return errors.Join(
		wait("boot_grace_secs", s.BootGrace, 0),
		wait("catchup_jitter_secs", s.CatchUpJitter, 0),
		wait("retry_delay_secs", s.RetryDelay, 1),
		wait("verify_after_secs", s.VerifyAfter, 0),
		must(s.CatchUpMaxRuns >= 0, "catchup_max_runs cannot be negative; 0 means no cap"),
		must(s.RetryMaxRuns >= 0 && s.RetryMaxRuns <= maxRetries, "retry_max_runs must be from 0 to 100"),
	)
}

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
