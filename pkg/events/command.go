package events

// RunCommandSubject is where other software publishes a [RunCommand].
const RunCommandSubject = "command.run"

// RunCommand asks for a run. It is answered by [RunRequested] in the log.
type RunCommand struct {
	// Job is a job's name or id.
	Job string `json:"job"`
	// ID, if given, is the run's, and makes repeating the command harmless.
	ID TaskID `json:"id,omitempty"`
}
