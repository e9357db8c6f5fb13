package console

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/schedule"
	"github.com/synvault/synvault/pkg/events"
)

// jobForm is the wizard for a new job or, if the job has an id, its settings.
type jobForm struct {
	app.Job
	Repositories  picker[app.Repository]
	Daily, Weekly string
}

func (c *console) newJob(r *http.Request) (jobForm, error) {
	job := c.app.NewJob()
	job.Source, job.Schedule = r.FormValue("source"), events.Schedule{Cron: daily, Enabled: true}
	job.RepositoryID = events.RepositoryID(r.FormValue("repository"))
	return c.jobForm(r, job)
}

func (c *console) editJob(r *http.Request) (jobForm, error) {
	job, err := c.app.GetJob(r.Context(), ref(r))
	if err != nil {
		return jobForm{}, err
	}
	return c.jobForm(r, job)
}

func (c *console) jobForm(r *http.Request, job app.Job) (jobForm, error) {
	p := jobForm{Job: job, Daily: daily, Weekly: weekly}
	repositories, err := c.allRepositories(r)
	for _, repository := range repositories {
		whyNot := repository.Problem
		switch {
		case repository.ID == job.RepositoryID, job.Copy != nil && job.Copy.RepositoryID == string(repository.ID):
			whyNot = "" // an edit must not move a job because its repository is away
		case repository.ReadOnly:
			whyNot = "it is read-only"
		}
		p.Repositories.add(repository, repository.Name, whyNot)
	}
	if p.RepositoryID == "" && len(p.Repositories.Options) > 0 {
		p.RepositoryID = p.Repositories.Options[0].ID
	}
	return p, err
}

type sourceOption struct {
	app.Source
	Value, JobName string
	Picked         bool
}

func (c *console) sources(r *http.Request) (p picker[sourceOption], err error) {
	sources, err := c.app.ListSources(r.Context(), app.SourceFilter{})
	for _, source := range sources.Items {
		value := fmt.Sprintf("%s:%s@%s", source.Kind, source.Name, source.Host)
		option := sourceOption{Source: source, Value: value, JobName: c.app.NameForJob(source), Picked: value == r.FormValue("picked")}
		p.add(option, value, source.Problem)
	}
	p.LeftOut = append(p.LeftOut, unanswered(sources)...)
	return p, err
}

func jobSettings(r *http.Request) (app.JobSettings, error) {
	f := &form{Request: r}
	settings := app.JobSettings{
		Name:         f.given("name", f.text),
		RepositoryID: f.given("repository", f.text),
		BackupType:   (*events.BackupType)(f.given("backup_type", f.text)),
		Schedule:     &app.ScheduleSettings{Cron: f.given("cron", f.text), Timezone: f.given("timezone", f.text)},
		Retention: &app.BackupRetentionPolicy{
			Daily: f.number("daily"), Weekly: f.number("weekly"), Monthly: f.number("monthly"), Yearly: f.number("yearly"),
		},
		FullEvery:    f.given("full_every", f.number),
		Anchor:       (*events.AnchorMode)(f.given("anchor", f.text)),
		Quiesce:      (*events.QuiesceMode)(f.given("quiesce", f.text)),
		ExcludeDisks: f.given("exclude_disks", f.list),
		VerifyDays:   f.given("verify_days", f.number),
		DrillDays:    f.given("drill_days", f.number),
	}
	if source := cmp.Or(f.text("typed_source"), f.FormValue("source")); source != "" {
		settings.Source = &source
	}
	if r.Form.Has("copy") {
		settings.Copy = &app.Copy{RepositoryID: f.text("copy")}
	}
	return settings, f.err
}

func (c *console) reviewJob(r *http.Request) (app.Job, error) {
	settings, err := jobSettings(r)
	if err != nil {
		return app.Job{}, err
	}
	if settings.Source == nil {
		return app.Job{}, events.Errorf(events.CodeInvalid, "pick something to back up")
	}
	job, err := c.app.PreviewJob(settings)
	if err == nil && job.Copy != nil {
		var second app.Repository
		second, err = c.app.GetRepository(r.Context(), app.Ref{ID: job.Copy.RepositoryID})
		job.Copy.RepositoryID = second.Name
	}
	return job, err
}

func (c *console) checkJob(r *http.Request) (outcome, error) {
	_, err := c.reviewJob(r)
	return outcome{}, err
}

func (c *console) createJob(r *http.Request) (outcome, error) {
	settings, err := jobSettings(r)
	if err != nil {
		return outcome{}, err
	}
	job, err := c.app.CreateJob(r.Context(), app.CreateJobInput{Body: settings})
	return outcome{Go: "/jobs/" + string(job.ID), Notice: fmt.Sprintf("Added job %s.", job.Name)}, err
}

func (c *console) updateJob(r *http.Request) (outcome, error) {
	settings, err := jobSettings(r)
	if err != nil {
		return outcome{}, err
	}
	job, err := c.app.UpdateJob(r.Context(), app.UpdateJobInput{Ref: ref(r), Body: settings})
	return outcome{Go: "/jobs/" + string(job.ID), Notice: fmt.Sprintf("Saved job %s.", job.Name), Warnings: job.Warnings}, err
}

// loss warns of what an edit that is being typed would let go.
func (c *console) loss(r *http.Request) ([]string, error) {
	settings, err := jobSettings(r)
	if err != nil {
		return nil, err
	}
	return c.app.PreviewEdit(app.Ref{ID: r.FormValue("job")}, settings)
}

// slots lists the next runs of a schedule that is being typed.
func (c *console) slots(r *http.Request) ([]time.Time, error) {
	cron, zone := strings.TrimSpace(r.FormValue("cron")), strings.TrimSpace(r.FormValue("timezone"))
	if cron == "" {
		return nil, nil
	}
	parsed, err := schedule.Parse(cron, cmp.Or(zone, c.app.NewJob().Schedule.Timezone))
	if err != nil {
		return nil, err
	}
	return parsed.Upcoming(time.Now(), nextSlots)
}
