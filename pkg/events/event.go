// Package events is synvault's public contract: the subjects, envelope and
// payloads of the log. Fields are only ever added; a change of meaning raises
// [Version].
package events

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	quickjson "github.com/goccy/go-json"
)

// Version is the version of the payloads that this package reads and writes.
const Version = "v1"

const typePrefix = "synvault."

// ErrUnknown marks an event of a kind or version that this build cannot read.
var ErrUnknown = errors.New("unknown kind or version of event")

// Kind names what happened, as "<noun>.<verb>".
type Kind string

// Noun returns the part before the dot.
func (k Kind) Noun() string {
	noun, _, _ := strings.Cut(string(k), ".")
	return noun
}

// Payload is the body of an event.
type Payload interface {
	Kind() Kind
}

// Event is one fact in the log.
type Event struct {
	ID   string
	Time time.Time
	// Host is the host that the event is for or from, or [AnyHost].
	Host    Host
	Owner   Owner
	Payload Payload
}

// Subject returns "<noun>.<verb>.<host>.<owner>".
func (e Event) Subject() string {
	return fmt.Sprintf("%s.%s.%s", e.Payload.Kind(), e.Host, e.Owner)
}

// envelope is a CloudEvents 1.0 event in structured JSON mode.
type envelope struct {
	SpecVersion string          `json:"specversion"`
	ID          string          `json:"id"`
	Source      string          `json:"source"`
	Type        string          `json:"type"`
	Subject     Owner           `json:"subject"`
	Time        time.Time       `json:"time"`
	Host        Host            `json:"host"`
	ContentType string          `json:"datacontenttype"`
	Data        json.RawMessage `json:"data"`
}

// MarshalJSON encodes the event as a CloudEvent.
func (e Event) MarshalJSON() ([]byte, error) {
	data, err := json.Marshal(e.Payload)
	if err != nil {
		return nil, err
	}
	return json.Marshal(envelope{
		SpecVersion: "1.0",
		ID:          e.ID,
		Source:      "/synvault",
		Type:        typePrefix + string(e.Payload.Kind()) + "." + Version,
		Subject:     e.Owner,
		Time:        e.Time,
		Host:        e.Host,
		ContentType: "application/json",
		Data:        data,
	})
}

// UnmarshalJSON decodes a CloudEvent. For one that this build cannot read it
// fills in all but the payload and returns an error that wraps [ErrUnknown].
func (e *Event) UnmarshalJSON(body []byte) error {
	var env envelope
	if err := quickjson.Unmarshal(body, &env); err != nil {
		return err
	}
	*e = Event{ID: env.ID, Time: env.Time, Host: env.Host, Owner: env.Subject}

	kind, current := strings.CutSuffix(strings.TrimPrefix(env.Type, typePrefix), "."+Version)
	decode, known := decoders[Kind(kind)]
	if !current || !known {
		return fmt.Errorf("%w: %q", ErrUnknown, env.Type)
	}
	payload, err := decode(env.Data)
	if err != nil {
		return fmt.Errorf("read %s: %w", kind, err)
	}
	if payload.Kind() != Kind(kind) {
		return fmt.Errorf("an event of type %s holds the data of %s", kind, payload.Kind())
	}
	e.Payload = payload
	return nil
}
