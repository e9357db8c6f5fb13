package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/pkg/events"
)

// picker is what can be chosen, and what was left out.
type picker[Option any] struct {
	Options []Option
	LeftOut []leftOut
}

type leftOut struct{ Name, Why string }

// add offers an option, unless there is a reason not to.
func (p *picker[Option]) add(option Option, name, whyNot string) {
	if whyNot != "" {
		p.LeftOut = append(p.LeftOut, leftOut{Name: name, Why: whyNot})
	} else {
		p.Options = append(p.Options, option)
	}
}

func unanswered(sources app.Sources) (all []leftOut) {
	for _, failure := range sources.Unanswered {
		all = append(all, leftOut{Name: fmt.Sprintf("%s sources on %s", label(string(failure.Kind)), failure.Host), Why: failure.Problem})
	}
	return all
}

type poolPicker struct {
	picker[app.Pool]
	Picked app.Pool
}

// pools offers the pools that a service can use, and picks the first of them.
func (c *console) pools(sources app.Sources, service events.Service) (p poolPicker) {
	for _, pool := range c.app.Pools(sources, service) {
		p.add(pool, pool.Name+" on "+string(pool.Host), pool.Problem)
	}
	sources.Unanswered = slices.DeleteFunc(sources.Unanswered, func(failure app.Unanswered) bool { return failure.Kind != events.SourceZFS })
	if p.LeftOut = append(p.LeftOut, unanswered(sources)...); len(p.Options) > 0 {
		p.Picked = p.Options[0]
	}
	return p
}

// pickedPool reads what a [poolPicker] sent.
func pickedPool(f *form) (events.Host, string) {
	host, pool, found := strings.Cut(f.text("pool"), "/")
	if !found {
		f.err = cmp.Or(f.err, events.Errorf(events.CodeInvalid, "pick a pool"))
	}
	return events.Host(host), pool
}
