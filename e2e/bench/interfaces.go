package main

import "strings"

const (
	synvaultServe = `exec "$SYNVAULT" serve --listen "$ADDRESS" >serve.log 2>&1`
	synvaultReady = `grep -q Listening serve.log`

	// withCall defines call, which takes a path on the server and curl's options.
	withCall = `call() { curl -fsS -H "Authorization: Bearer $(<state/token)" "${@:2}" "http://$ADDRESS$1"; }; `
	// await follows a command that prints a task's id before any other.
	await = ` | { [[ $(cat) =~ [0-9a-f-]{36} ]]; task=
		until [[ $task == *'"settled":true'* ]]; do task=$(call "/v1/backup/tasks/$BASH_REMATCH?wait_ms=60000"); done
		[[ $task == *'"state":"completed"'* ]]; }`
)

// ways are the scripts that do one piece of work through each interface. The
// console's is the request that its form sends, and is empty if it has none.
type ways struct{ command, api, console string }

// runJob runs a job and waits for it.
func runJob(name string) ways {
	return ways{
		command: `"$SYNVAULT" job run ` + name,
		api:     `call /v1/backup/jobs/` + name + `/run -X POST` + await,
		console: `call /jobs/` + name + `/run -X POST` + await,
	}
}

// through returns e once for each interface. With a server, memory is the client's.
func (e entrant) through(by ways) []entrant {
	all := []entrant{
		e.timing("command", by.command),
		e.timing("command with a server", by.command).served(),
		e.timing("API", by.api).served(),
	}
	if by.console != "" {
		all = append(all, e.timing("console", by.console).served())
	}
	return all
}

func (e entrant) timing(name, script string) entrant {
	e.name, e.timed = strings.TrimSpace(name+" "+e.name), withCall+script
	return e
}

// served returns e with a server that runs every service.
func (e entrant) served() entrant {
	e.server, e.ready = synvaultServe, synvaultReady
	return e
}
