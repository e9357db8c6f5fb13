package console

import (
	"fmt"
	"html/template"
	"net/url"
	"reflect"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/human"
	"github.com/synvault/synvault/internal/version"
	"github.com/synvault/synvault/pkg/events"
)

func functions() template.FuncMap {
	return template.FuncMap{
		"asset":     assetURL,
		"version":   version.String,
		"label":     func(word reflect.Value) string { return label(word.String()) },
		"size":      human.Size[int64],
		"sizeField": sizeField,
		"count":     func(n int) string { return humanize.Comma(int64(n)) },
		"plural":    human.Count,
		"ago":       humanize.Time,
		"took":      took,
		"left":      left,
		"millis":    func(n int64) string { return lapse(time.Duration(n) * time.Millisecond) },
		"percent":   percent,
		"schedule":  describeSchedule,
		"mood":      mood,
		"tally":     tally,
		"kind":      kindOf,
		"split":     strings.Split,
		"join":      strings.Join,
		"immutable": func(until *time.Time) bool { return until != nil && until.After(time.Now()) },
		"odd":       func(n int) bool { return n%2 == 1 },
	}
}

// labels are for the words that do not read well as they are.
var labels = map[string]string{
	"disabled": "Paused", "no_backup": "No backup yet", "unscheduled": "No schedule", "forever_incremental": "Incremental",
	"vm": "VM", "zfs": "ZFS", "cmd": "Command", "nfs": "NFS", "s3": "S3", "peer": "Peer host", "run": "Backup",
}

func label(word string) string {
	if known, found := labels[word]; found || word == "" {
		return known
	}
	return strings.ToUpper(word[:1]) + strings.ReplaceAll(word[1:], "_", " ")
}

// sizeField writes a size so that a form which is saved as it is changes nothing.
func sizeField(bytes int64) string {
	if bytes == 0 {
		return ""
	}
	for _, text := range []string{human.Size(bytes), humanize.Bytes(uint64(bytes))} {
		if back, _ := humanize.ParseBytes(text); back == uint64(bytes) {
			return text
		}
	}
	return fmt.Sprintf("%d B", bytes)
}

// lapse shows a duration in its two largest units.
func lapse(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%d s", d/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%d min %d s", d/time.Minute, d%time.Minute/time.Second)
	}
	return fmt.Sprintf("%d h %d min", d/time.Hour, d%time.Hour/time.Minute)
}

// took is how long a task ran, or has been running.
func took(task app.Task) string {
	switch {
	case task.StartedAt == nil:
		return "–"
	case task.FinishedAt == nil:
		return lapse(time.Since(*task.StartedAt))
	}
	return lapse(task.FinishedAt.Sub(*task.StartedAt))
}

// left is how long a task still needs at its rate so far, if that is known.
func left(task app.Task) string {
	if !task.State.Active() || task.ThroughputBPS == 0 || task.BytesTotal <= task.BytesTransferred {
		return ""
	}
	return lapse(time.Duration(1+(task.BytesTotal-task.BytesTransferred)/task.ThroughputBPS) * time.Second)
}

func percent(part, whole int64) int64 { return min(100, 100*part/max(1, whole)) }

// The schedules that the wizard offers.
const (
	daily  = "0 2 * * *"
	weekly = "0 2 * * 0"
)

func describeSchedule(schedule events.Schedule) string {
	switch {
	case !schedule.Enabled:
		return "Manual only"
	case schedule.Cron == daily:
		return "Daily at 02:00"
	case schedule.Cron == weekly:
		return "Sundays at 02:00"
	}
	return schedule.Cron
}

// mood names the colour of a day's runs.
func mood(runs app.Tally) string {
	switch {
	case runs.Active > 0:
		return "running"
	case runs.Failed > 0 && runs.Completed > 0:
		return "mixed"
	case runs.Failed > 0:
		return "failed"
	case runs.Completed > 0:
		return "completed"
	case runs.Cancelled > 0:
		return "cancelled"
	}
	return "none"
}

func tally(runs app.Tally) string {
	var parts []string
	add := func(n int, how string) {
		if n > 0 {
			parts = append(parts, humanize.Comma(int64(n))+" "+how)
		}
	}
	add(runs.Completed, "good")
	add(runs.Failed, "failed")
	add(runs.Cancelled, "cancelled")
	add(runs.Active, "under way")
	if len(parts) == 0 {
		return "no runs"
	}
	return strings.Join(parts, ", ")
}

// kindOf returns the kind of a source that the application has written.
func kindOf(source string) events.SourceKind {
	kind, _, _ := strings.Cut(source, ":")
	return events.SourceKind(kind)
}

// with returns a page's address with one parameter changed.
func with(page *url.URL, name, value string) string {
	query := page.Query()
	query.Set(name, value)
	return page.Path + "?" + query.Encode()
}
