package state

import (
	"time"

	"github.com/synvault/synvault/pkg/events"
)

// Alert is the last notice of one concern on one channel.
type Alert struct {
	events.AlertClaimed
	// Attempts counts the claims to send it, and ClaimedAt is the last.
	Attempts  int
	ClaimedAt time.Time
	Delivered bool `json:",omitempty"`
}

const alerts table[Alert] = "alert/"

func alertKey(claim events.AlertClaimed) string { return claim.Channel + "/" + claim.Notice.Key() }

// Alerts lists the last notices on all channels, but for those that are resolved.
func (s State) Alerts() []Alert { return alerts.list(s, "") }

// applyAlert folds the events of alerts and passes over all others.
func (s State) applyAlert(e events.Event) {
	switch p := e.Payload.(type) {
	case events.AlertClaimed:
		alert := Alert{AlertClaimed: p, Attempts: 1, ClaimedAt: e.Time}
		if last, _ := alerts.get(s, alertKey(p)); !last.Delivered {
			alert.Attempts += last.Attempts
		}
		alerts.put(s, alertKey(p), alert)
	case events.AlertDelivered:
		key := alertKey(events.AlertClaimed(p))
		if p.Notice.Status == events.Resolved {
			alerts.delete(s, key)
		} else {
			alerts.update(s, key, func(alert *Alert) { alert.Delivered = true })
		}
	}
}

// ClaimAlert takes on the sending of a notice. It is refused if another
// scheduler has done anything about the concern since this one looked.
type ClaimAlert struct {
	events.AlertClaimed
	Seen Alert
}

func (c ClaimAlert) decide(s State, _ time.Time) (*events.Event, error) {
	last, _ := alerts.get(s, alertKey(c.AlertClaimed))
	if last.Notice.ID != c.Seen.Notice.ID || last.Attempts != c.Seen.Attempts || last.Delivered != c.Seen.Delivered {
		return refuse(events.CodeInUse, "another scheduler has claimed the alert")
	}
	return emit(events.AnyHost, "alerts-"+c.Channel, c.AlertClaimed)
}

// RecordDelivery records that a claimed notice arrived.
type RecordDelivery events.AlertDelivered

func (c RecordDelivery) decide(s State, _ time.Time) (*events.Event, error) {
	if last, _ := alerts.get(s, alertKey(events.AlertClaimed(c))); last.Notice.ID != c.Notice.ID || last.Delivered {
		return done()
	}
	return emit(events.AnyHost, "alerts-"+c.Channel, events.AlertDelivered(c))
}
