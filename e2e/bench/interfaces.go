package main

// The names of synvault's interfaces. With a server, memory is the client's.
const (
	noServer   = "command"
	viaServer  = "command with a server"
	viaAPI     = "API"
	viaConsole = "console"
)

const (
	synvaultServe = `exec "$SYNVAULT" serve --listen "$ADDRESS" >serve.log 2>&1`
	synvaultReady = `grep -q Listening serve.log`

	// withCall defines call, which takes a path on the server and curl's options.
	withCall = `call() { curl -fsS -H "Authorization: Bearer $(<state/token)" "${@:2}" "http://$ADDRESS$1"; }; `
	// await follows a command that prints a task's id before any other.
	await = ` | { [[ $(cat) =~ [0-9a-f-]{36} ]]; call "/v1/backup/tasks/$BASH_REMATCH?wait_ms=60000"; } | grep -q '"state":"completed"'`
)

// served returns an entrant that has a server, a job named input and a point of it.
func served(name, before, timed, after string) entrant {
	return entrant{
		name: name, setUp: synvaultBackup, server: synvaultServe, ready: synvaultReady,
		before: before, timed: withCall + timed, after: after,
	}
}

// proveAndFree checks the newest point, and gives its space back.
const proveAndFree = `"$SYNVAULT" restore input --output - | cmp - "$INPUT"; rm repo/synvirt/v1/*/*/streams/*`

var backupsByServer = []entrant{
	served(viaServer, "", synvaultBackup, proveAndFree),
	served(viaAPI, "", `call /v1/backup/jobs/input/run -X POST`+await, proveAndFree),
	served(viaConsole, "", `call /jobs/input/run -X POST`+await, proveAndFree),
}
