package alert

import (
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/synvault/synvault/internal/health"
	"github.com/synvault/synvault/internal/schedule"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

const (
	// remindAfter is how often a concern that lasts is told again.
	remindAfter = 24 * time.Hour
	// pingWithin keeps an old success from reassuring a dead-man service.
	pingWithin = time.Hour
)

// The first wait outlasts any send, so a notice is never on its way twice.
var resend = schedule.Backoff{First: 3 * sendTimeout, Factor: 2, Longest: time.Hour}

// Due returns the notices to send on the channel now, given those in the log.
func (c Channel) Due(report health.Report, sent []state.Alert, now time.Time) []state.ClaimAlert {
	wanted := c.wanted(report, now)
	unsent := make(map[string]events.Notice, len(wanted))
	for _, notice := range wanted {
		unsent[notice.Key()] = notice
	}

	var claims []state.ClaimAlert
	claim := func(notice events.Notice, seen state.Alert) {
		if notice.ID == "" {
			notice.ID = uuid.NewString()
		}
		claims = append(claims, state.ClaimAlert{Channel: c.ID, Notice: notice, Seen: seen})
	}
	for _, last := range sent {
		if last.Channel != c.ID {
			continue
		}
		if notice, due := follow(last, unsent[last.Notice.Key()], now); due {
			claim(notice, last)
		}
		delete(unsent, last.Notice.Key())
	}
	for _, notice := range wanted {
		if _, first := unsent[notice.Key()]; first {
			claim(notice, state.Alert{})
		}
	}
	return claims
}

// follow returns the notice that comes after the last one of a concern. want is
// zero if the concern is gone.
func follow(last state.Alert, want events.Notice, now time.Time) (_ events.Notice, due bool) {
	switch {
	case !last.Delivered && !schedule.Passed(resend.Delay(last.Attempts), last.ClaimedAt, now):
		return want, false
	case !last.Delivered && last.Notice.Topic == events.TopicSuccess:
		return want, want.Status != ""
	case !last.Delivered:
		return last.Notice, true
	case want.Status == events.Noted:
		return want, want.ID != last.Notice.ID
	case want.Status == events.Firing:
		return want, schedule.Passed(remindAfter, last.ClaimedAt, now)
	}
	return events.Notice{Status: events.Resolved, Concern: last.Notice.Concern}, last.Notice.Status == events.Firing
}

// wanted returns what the channel should have heard. What is merely noted has
// the id of its run, so that it is told once.
func (c Channel) wanted(report health.Report, now time.Time) []events.Notice {
	var notices []events.Notice
	note := func(concern events.Concern) {
		notices = append(notices, events.Notice{ID: string(concern.TaskID), Status: events.Noted, Concern: concern})
	}
	if c.Ping() {
		for _, job := range report.Jobs {
			if (c.job == "" || c.job == job.Name) && !schedule.Passed(pingWithin, job.LastSuccess.At, now) {
				note(events.Concern{Topic: events.TopicSuccess, JobID: job.ID, Job: job.Name, TaskID: job.LastSuccess.RunID})
			}
		}
		return notices
	}
	for _, concern := range slices.Concat(report.Problems, report.Warnings) {
		if concern.Topic == events.TopicUnusualSize {
			note(concern)
		} else {
			notices = append(notices, events.Notice{Status: events.Firing, Concern: concern})
		}
	}
	return notices
}
