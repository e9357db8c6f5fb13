package main

import (
	"context"
	"fmt"
)

func init() { groups["queue"] = longQueue }

// longQueue shows whether a backup costs more when many others are waiting.
func longQueue(ctx context.Context, r *rig) error {
	input, err := r.random(1 << 10)
	if err != nil {
		return err
	}
	atOnce := func(jobs int) entrant {
		return entrant{
			setUp: addJob(`"$REPO"`),
			before: fmt.Sprintf(withCall+`[ -e added ] || for i in $(seq %d); do
				call /v1/backup/jobs --json '{"name": "job'$i'", "source": "cmd:input", "repository_id": "main"}'
			done >added`, jobs),
			after: `"$SYNVAULT" status`,
		}.timing(fmt.Sprint(jobs, " jobs"), fmt.Sprintf(`call '/v1/backup/jobs/job[1-%d]/run' -X POST | tail -n 1`, jobs)+await).served()
	}
	return r.run(ctx, race{
		title: "Backups of 1 KiB that are all requested at once",
		input: input,
		ours:  []entrant{atOnce(largeFleet)},
		goals: []goal{{rivals: []entrant{atOnce(largeFleet / 10)}, speed: 1.0 / 15}},
	})
}
