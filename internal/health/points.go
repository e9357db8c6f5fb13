package health

import (
	"cmp"
	"slices"
	"time"

	"github.com/synvault/synvault/internal/human"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// points reports, for each repository, the job's points that would not restore.
func (a *assessor) points(job state.Job) {
	if job.Unusable == 0 {
		return
	}
	points := a.state.JobPoints(job.ID)
	for _, repository := range a.repositories {
		var damaged, absent int
		var damage, absence string
		for _, point := range points {
			if replica, _ := point.Replica(repository.ID); replica.Damaged() {
				damaged, damage = damaged+1, replica.Problem()
			} else if replica.Problem() != "" {
				absent, absence = absent+1, cmp.Or(absence, replica.Problem())
			}
		}
		about := events.Concern{JobID: job.ID, Job: job.Name, RepositoryID: repository.ID, Repository: repository.Name}
		if damaged > 0 {
			a.problem(about, events.TopicDamage, "job %s has %s in repository %s: %s",
				job.Name, human.Count(damaged, "damaged point"), repository.Name, damage)
		}
		// A repository that is away as a whole is reported once, and another
		// installation prunes its own points without telling this one.
		if absent > 0 && repository.Problem == "" && job.Installation == a.state.Installation().ID {
			a.problem(about, events.TopicUnavailable, "job %s has %s in repository %s: %s",
				job.Name, human.Count(absent, "unavailable point"), repository.Name, absence)
		}
	}
}

// upkeep reports on the last verification, drill, copy and prune.
func (a *assessor) upkeep(job state.Job, h *JobHealth) {
	if verify := a.latest(job, events.TaskVerify, events.TopicVerifyFailed); verify.State == events.Completed && job.Unusable == 0 {
		h.VerifiedAt = verify.FinishedAt
	}
	a.latest(job, events.TaskCopy, events.TopicCopyFailed)
	a.latest(job, events.TaskPrune, events.TopicPruneFailed)

	if job.DrillDays > 0 && a.needsKey(job) {
		a.problem(about(job, ""), events.TopicDrillFailed,
			"job %s is encrypted, so a scheduled drill has no key: set its drill days to 0 and run `synvault drill --identity`", job.Name)
	} else if drill := a.latest(job, events.TaskDrill, events.TopicDrillFailed); drill.State == events.Completed {
		h.DrilledAt, h.DrillMillis = drill.FinishedAt, millis(drill)
	}
}

func (a *assessor) needsKey(job state.Job) bool {
	point, err := a.state.FindPoint(string(job.ID), time.Time{})
	return err == nil && !slices.ContainsFunc(point.Replicas, func(r state.Replica) bool { return !r.Encoding.Encrypted() })
}

// toldElsewhere are the failures that the points or the repository show for as
// long as they last, and the refusals that whoever asked has seen.
var toldElsewhere = []events.Code{
	events.CodeDamaged, events.CodeInUse, events.CodeInvalid, events.CodePointNotFound, events.CodeKeyRequired, events.CodeWrongKey,
}

// matters is false for a failure that no later task is bound to clear.
func (a *assessor) matters(job state.Job, task state.Task) bool {
	switch task.Noun {
	case events.TaskVerify:
		return task.Initiator == events.ByScheduler && job.VerifyDays > 0
	case events.TaskDrill:
		_, err := a.state.Point(task.PointID)
		return err == nil || job.DrillDays > 0
	case events.TaskCopy:
		return job.Copy != nil
	}
	return true
}

// latest returns the job's last task of a kind, and reports it if it failed.
func (a *assessor) latest(job state.Job, kind events.TaskKind, topic events.Topic) state.Task {
	task, _ := a.state.Latest(job.ID, kind)
	if task.Error != nil && !slices.Contains(toldElsewhere, task.Error.Code) && a.matters(job, task) {
		a.problem(about(job, task.ID), topic, "the last %s of job %s %s: %s", kind, job.Name, ending(task), task.Error.Message)
	}
	return task
}
