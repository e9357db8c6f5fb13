package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/node"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// jobFlags are the flags that `job add` and `job edit` share.
type jobFlags struct {
	cmd                *cobra.Command
	values             events.Job
	repository, copyTo string
	keep, keepCopies   app.BackupRetentionPolicy
}

func (f *jobFlags) addTo(cmd *cobra.Command) {
	f.cmd, f.values = cmd, state.DefaultJob("", events.Source{})
	flags, v := cmd.Flags(), &f.values
	flags.StringVar(&f.repository, "repo", "", "repository to back up to")
	flags.StringVar(&v.Schedule.Cron, "cron", "", "when to run: five cron fields, or @daily and the like")
	flags.StringVar(&v.Schedule.Timezone, "timezone", v.Schedule.Timezone, "`ZONE` of the schedule and of retention's days")
	flags.StringVar((*string)(&v.BackupType), "type", string(v.BackupType), "full or forever_incremental")
	flags.IntVar(&v.FullEvery, "full-every", v.FullEvery, "start a new chain after `N` incrementals; 0 never does")
	flags.StringVar((*string)(&v.Anchor), "anchor", string(v.Anchor), "keep the base of the next incremental as a hold or a bookmark")
	flags.StringVar((*string)(&v.Quiesce), "quiesce", string(v.Quiesce), "freeze a VM's filesystems: try, require or off")
	flags.StringArrayVar(&v.ExcludeDisks, "exclude-disk", nil, "leave this `DISK` of a VM out; may be repeated")
	flags.IntVar(&v.VerifyDays, "verify-days", v.VerifyDays, "read each point back every `N` days; 0 never does")
	flags.IntVar(&v.DrillDays, "drill-days", v.DrillDays, "drill the newest point every `N` days; 0 never does")
	flags.StringVar(&f.copyTo, "copy-to", "", "keep a second copy in this repository")
	defaults := periods((*app.BackupRetentionPolicy)(&v.Retention))
	for period, count := range periods(&f.keep) {
		flags.IntVar(count, "keep-"+period, *defaults[period], "how many "+period+" points to keep")
	}
	for period, count := range periods(&f.keepCopies) {
		flags.IntVar(count, "copy-keep-"+period, 0, "how many "+period+" points the copy keeps (default as the job)")
	}
}

func periods(policy *app.BackupRetentionPolicy) map[string]*int {
	return map[string]*int{"daily": &policy.Daily, "weekly": &policy.Weekly, "monthly": &policy.Monthly, "yearly": &policy.Yearly}
}

// retention returns a policy with the counts that were given, or nil if none was.
func (f *jobFlags) retention(prefix string, policy, flagged app.BackupRetentionPolicy) (changed *app.BackupRetentionPolicy) {
	for period, count := range periods(&policy) {
		if f.cmd.Flags().Changed(prefix + period) {
			*count, changed = *periods(&flagged)[period], &policy
		}
	}
	return changed
}

// settings returns what was given, as a change to a job.
func (f *jobFlags) settings(job app.Job) (app.JobSettings, error) {
	cmd, v := f.cmd, f.values
	settings := app.JobSettings{
		RepositoryID: given(cmd, "repo", f.repository),
		BackupType:   given(cmd, "type", v.BackupType),
		Schedule:     &app.ScheduleSettings{Cron: given(cmd, "cron", v.Schedule.Cron), Timezone: given(cmd, "timezone", v.Schedule.Timezone)},
		Retention:    f.retention("keep-", job.Retention, f.keep),
		FullEvery:    given(cmd, "full-every", v.FullEvery),
		Anchor:       given(cmd, "anchor", v.Anchor),
		Quiesce:      given(cmd, "quiesce", v.Quiesce),
		ExcludeDisks: given(cmd, "exclude-disk", slices.DeleteFunc(v.ExcludeDisks, func(disk string) bool { return disk == "" })),
		VerifyDays:   given(cmd, "verify-days", v.VerifyDays),
		DrillDays:    given(cmd, "drill-days", v.DrillDays),
		Copy:         given(cmd, "copy-to", app.Copy{RepositoryID: f.copyTo}),
	}
	copies := *cmp.Or(settings.Retention, &job.Retention)
	if job.Copy != nil {
		copies = *job.Copy.Retention
	}
	if policy := f.retention("copy-keep-", copies, f.keepCopies); policy != nil {
		if settings.Copy = cmp.Or(settings.Copy, job.Copy); settings.Copy == nil {
			return settings, events.Errorf(events.CodeInvalid, "the --copy-keep flags need --copy-to")
		}
		settings.Copy.Retention = policy
	}
	return settings, nil
}

// newJob returns what was given, as the settings of a new job.
func (f *jobFlags) newJob() (app.JobSettings, error) {
	return f.settings(app.Job{Retention: app.BackupRetentionPolicy(f.values.Retention)})
}

func (c *CLI) jobAddCommand() *cobra.Command {
	var flags jobFlags
	cmd := &cobra.Command{
		Use:   "add NAME SOURCE --repo NAME",
		Short: "Add a job",
		Long:  "Add a job. Its schedule fires while `synvault serve` runs.\n\n" + sourceHelp,
		Example: `  synvault job add data zfs:tank/data --repo local --cron '0 2 * * *' --timezone Europe/Prague
  synvault job add web vm:web --repo local --copy-to offsite --keep-daily 14`,
		Args: cobra.ExactArgs(2),
		RunE: c.connected(node.Brief, func(ctx context.Context, client *api.Client, args []string) error {
			settings, err := flags.newJob()
			if err != nil {
				return err
			}
			settings.Name, settings.Source = &args[0], &args[1]
			job, err := api.CreateJob.Call(ctx, client, app.CreateJobInput{Body: settings})
			if err != nil {
				return err
			}
			return c.showSavedJob("Added", job)
		}),
	}
	flags.addTo(cmd)
	_ = cmd.MarkFlagRequired("repo") // the flag exists
	c.addAllVMs(cmd, &flags)
	return cmd
}

func (c *CLI) jobEditCommand() *cobra.Command {
	var flags jobFlags
	var source string
	cmd := c.jobVerb("edit", "Change a job; what is not given stays as it is", node.Brief, func(ctx context.Context, client *api.Client, ref app.Ref) error {
		job, err := api.GetJob.Call(ctx, client, ref)
		if err != nil {
			return err
		}
		settings, err := flags.settings(job)
		if err != nil {
			return err
		}
		settings.Source = given(flags.cmd, "source", source)
		if job, err = api.UpdateJob.Call(ctx, client, app.UpdateJobInput{Ref: ref, Body: settings}); err != nil {
			return err
		}
		return c.showSavedJob("Updated", job)
	})
	cmd.Example = "  synvault job edit tank-data --cron @daily --keep-weekly 8\n  synvault job edit tank-data --cron '' --copy-to ''"
	flags.addTo(cmd)
	cmd.Flags().StringVar(&source, "source", "", "back up this `SOURCE` from now on")
	return cmd
}

func (c *CLI) showSavedJob(verb string, job app.Job) error {
	c.warn(job.Warnings)
	return c.show(job, func() {
		c.printf("%s job %s: %s to %s.", verb, job.Name, job.Source, job.Repository)
		if job.NextRunAt != nil {
			c.printf("Its next run is at %s, if `synvault serve` is running.", when(job.NextRunAt))
		}
	})
}
