package app

import (
	"fmt"
	"time"

	"github.com/synvault/synvault/internal/human"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// NewJob returns a job for which nothing has been said.
func (a *App) NewJob() Job {
	return a.Log.Read(func(s state.State) Job { return showJob(s, state.Job{Job: state.DefaultJob("", events.Source{})}) })
}

// PreviewJob returns the job that [App.CreateJob] would add, without asking its host.
func (a *App) PreviewJob(settings JobSettings) (Job, error) {
	var given string
	set(&given, settings.Source)
	source, err := events.ParseSource(given)
	if err != nil {
		return Job{}, err
	}
	change, err := a.change(settings)
	if err != nil {
		return Job{}, err
	}
	return a.Log.Query(func(s state.State) (Job, error) {
		job := state.Job{Job: state.DefaultJob("", source), Installation: s.Installation().ID}
		change(&job.Job)
		return showJob(s, job), s.CheckNewJob(job.Job, time.Now())
	})
}

// PreviewEdit returns the warnings that [App.UpdateJob] would give of lost points.
func (a *App) PreviewEdit(ref Ref, settings JobSettings) ([]string, error) {
	job, err := a.findJob(ref.ID)
	if err != nil {
		return nil, err
	}
	change, err := a.change(settings)
	if err != nil {
		return nil, err
	}
	return a.editWarnings(job, change), nil
}

// editWarnings says what a job's next prune would delete because of an edit.
func (a *App) editWarnings(job state.Job, change func(*events.Job)) []string {
	edited := job.Job
	change(&edited)
	doomed := a.Log.Read(func(s state.State) int { return s.DoomedByEdit(job, edited, time.Now()) })
	if doomed == 0 {
		return nil
	}
	return []string{fmt.Sprintf("this change lets %s go at the next prune; `synvault prune %s --dry-run` shows which",
		human.Count(doomed, "restore point"), job.Name)}
}
