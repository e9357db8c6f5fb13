package reconcile

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/synvault/synvault/pkg/events"
)

type version struct {
	process     string
	number, key int64
}

// reviewVersions warns of what a deploy that straddled the backup left behind
// and only a new deploy can mend. Start timers and subscriptions belong on one
// partition, which cannot be derived, so they are never copied or removed.
func reviewVersions(ctx context.Context, images []string, repairs *events.Repairs) error {
	versions, err := gather(ctx, images, processTable, func(v *version) []any { return []any{&v.process, &v.number, &v.key} },
		"SELECT bpmn_process_id, version, key FROM process_definition ORDER BY version, key")
	if err != nil {
		return err
	}
	starting, err := startingDefinitions(ctx, images)
	if err != nil {
		return err
	}
	warnings := map[string]bool{}
	newest := map[string]version{}
	for _, partition := range versions {
		previous := map[string]version{}
		for _, v := range partition {
			if rival, found := previous[v.process]; found && rival.number == v.number {
				warnings[fmt.Sprintf("process %q has two definitions with version %d (keys %d and %d): deploy the one you want again",
					v.process, v.number, rival.key, v.key)] = true
			}
			previous[v.process] = v
			if best, found := newest[v.process]; !found || v.number > best.number || v.number == best.number && v.key > best.key {
				newest[v.process] = v
			}
		}
	}
	for _, v := range slices.Concat(versions...) {
		if latest := newest[v.process]; starting[v.key] && v.key != latest.key {
			warning := fmt.Sprintf("process %q: superseded definition %d still has start timers or message subscriptions", v.process, v.key)
			if !starting[latest.key] {
				warning += fmt.Sprintf(", and the newest, %d, has none", latest.key)
			}
			warnings[warning] = true
		}
	}
	repairs.Warnings = append(repairs.Warnings, slices.Sorted(maps.Keys(warnings))...)
	return nil
}

// startingDefinitions returns the keys of the definitions that a timer or a
// message can start.
func startingDefinitions(ctx context.Context, images []string) (map[int64]bool, error) {
	starting := map[int64]bool{}
	for _, table := range []string{subscriptionTable, timerTable} {
		keys, err := gather(ctx, images, table, func(key *int64) []any { return []any{key} },
			fmt.Sprintf("SELECT DISTINCT process_definition_key FROM %s WHERE state = %d AND process_instance_key IS NULL", table, active))
		if err != nil {
			return nil, err
		}
		for _, key := range slices.Concat(keys...) {
			starting[key] = true
		}
	}
	return starting, nil
}
