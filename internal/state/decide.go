package state

import (
	"fmt"
	"regexp"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/synvault/synvault/pkg/events"
)

// Command is a wish to add to the log.
type Command interface {
	decide(s State, now time.Time) (*events.Event, error)
}

// Decide returns the event that a command amounts to, still without an id. It
// returns nil if the log already says so, and an error if the rules refuse.
func Decide(s State, command Command, now time.Time) (*events.Event, error) {
	event, err := command.decide(s, now)
	if event != nil {
		event.Time = now.UTC()
	}
	return event, err
}

// emit is the decision to append payload.
func emit[Owner ~string](host events.Host, owner Owner, payload events.Payload) (*events.Event, error) {
	return &events.Event{Host: host, Owner: events.Owner(owner), Payload: payload}, nil
}

// done is the decision that there is nothing to add.
func done() (*events.Event, error) { return nil, nil } //nolint:nilnil // no event and no refusal

// refuse is the decision that the rules forbid a command.
func refuse(code events.Code, format string, args ...any) (*events.Event, error) {
	return nil, events.Errorf(code, format, args...)
}

// derivedID gives everyone who wants the same name the same id. Their events
// then have one owner, and so only one of them can get it.
func (s State) derivedID(noun, name string, generation int) string {
	seed := fmt.Appendf(nil, "%s/%s/%s/%d", s.Installation().ID, noun, name, generation)
	return uuid.NewSHA1(uuid.NameSpaceURL, seed).String()
}

var validName = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN._-]*$`)

const maxName = 100

func checkName(noun, name string) error {
	if utf8.RuneCountInString(name) > maxName || !validName.MatchString(name) {
		return events.Errorf(events.CodeInvalid,
			`%q cannot name a %s: use up to %d letters, digits, ".", "_" and "-", starting with a letter or digit`, name, noun, maxName)
	}
	return nil
}
