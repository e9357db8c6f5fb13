package config

import (
	"errors"
	"fmt"
)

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
