package app

import (
	"context"
	"sync"

	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// inspect has a source's host confirm it, and returns it with its identity.
func (a *App) inspect(ctx context.Context, source events.Source, preferred ...events.Host) (events.Source, error) {
	found, err := a.inventory(ctx, source, preferred...)
	if err != nil {
		return source, err
	}
	if len(found) != 1 {
		return source, events.Errorf(events.CodeSourceNotFound, "the host does not have %s", source)
	}
	return found[0].Source, nil
}

// answer is what a host said to a question, or why it said nothing.
type answer struct {
	question events.Source
	found    []events.Found
	err      error
}

// inventories asks all the questions at once.
func (a *App) inventories(ctx context.Context, questions []events.Source) []answer {
	answers := make([]answer, len(questions))
	var asking sync.WaitGroup
	for i, question := range questions {
		asking.Go(func() {
			found, err := a.inventory(ctx, question)
			answers[i] = answer{question, found, err}
		})
	}
	asking.Wait()
	return answers
}

// inventory asks a host about a source, or about all of a kind if it has no name.
func (a *App) inventory(ctx context.Context, source events.Source, preferred ...events.Host) (found []events.Found, err error) {
	if source.Host, err = a.hostFor(state.ServiceFor(source.Kind, events.Runner), source.Host, preferred...); err != nil {
		return nil, err
	}
	question := request("", "")
	result, err := a.ask(ctx, question.ID, state.InspectSource{Request: question, Source: source})
	if err != nil || result.Inventory == nil {
		return nil, err
	}
	// A host speaks only of itself.
	found = result.Inventory.Sources
	for i := range found {
		found[i].Source.Kind, found[i].Source.Host = source.Kind, source.Host
	}
	return found, nil
}
