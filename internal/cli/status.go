package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/health"
	"github.com/synvault/synvault/internal/human"
	"github.com/synvault/synvault/internal/node"
	"github.com/synvault/synvault/pkg/events"
)

// screenRows is how many jobs, and how many concerns, keep the status to a screen.
const screenRows = 15

func (c *CLI) statusCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Show what is protected, overdue, failing or damaged",
		Long:    "Show what is protected, overdue, failing or damaged. The exit status is 1 if there is a problem.",
		Example: "  synvault status\n  synvault status --json",
		Args:    cobra.NoArgs,
		RunE: c.connected(node.Brief, func(ctx context.Context, client *api.Client, _ []string) error {
			report, err := api.GetStatus.Call(ctx, client, app.None{})
			if err != nil {
				return err
			}
			if c.json {
				err = c.show(report, nil)
			} else {
				err = c.printStatus(report, all)
			}
			if !report.Healthy {
				err = errors.Join(err, events.Errorf(events.CodeUnhealthy, "found %s", human.Count(len(report.Problems), "problem")))
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "list every job and problem, however many")
	return cmd
}

func (c *CLI) printStatus(report health.Report, all bool) error {
	fitting := func(n int) int {
		if all {
			return n
		}
		return min(n, screenRows)
	}
	rest := func(n int) {
		if n > fitting(n) {
			c.printf("... and %d more; --all lists them", n-fitting(n))
		}
	}
	slices.SortStableFunc(report.Jobs, func(a, b health.JobHealth) int {
		return slices.Index(health.Standings, a.Standing) - slices.Index(health.Standings, b.Standing)
	})
	header := []string{"JOB", "STATUS", "LAST BACKUP", "NEXT RUN", "VERIFIED", "DRILLED", "POINTS", "SIZE"}
	err := c.showTable(report.Jobs[:fitting(len(report.Jobs))], "There are no jobs; `synvault backup` makes one.", header, statusRow)
	rest(len(report.Jobs))

	c.printf("\n%s", strings.Join(summary(report), "\n"))
	concerns := slices.Concat(report.Problems, report.Warnings)
	for i, concern := range concerns[:fitting(len(concerns))] {
		label := "problem"
		if i >= len(report.Problems) {
			label = "warning"
		}
		c.printf("%s: %s", label, strings.Join(strings.Fields(concern.Message), " "))
	}
	rest(len(concerns))
	return err
}

func statusRow(job health.JobHealth) []string {
	standing := words(job.Standing)
	if job.Running {
		standing += ", running"
	}
	return []string{
		job.Name, standing, relative(job.LastSuccess.At), relative(job.NextRunAt),
		relative(job.VerifiedAt), relative(job.DrilledAt), strconv.Itoa(job.Points), human.Size(job.StoredBytes),
	}
}

// summary counts the jobs by standing, and gives a line to each repository and
// to each cluster that is being restored.
func summary(report health.Report) []string {
	counts := map[health.Standing]int{}
	for _, job := range report.Jobs {
		counts[job.Standing]++
	}
	parts := []string{human.Count(len(report.Jobs), "job")}
	for _, standing := range slices.Backward(health.Standings) {
		if counts[standing] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[standing], words(standing)))
		}
	}
	lines := []string{strings.Join(parts, ", ") + "."}
	for _, r := range report.Repositories {
		lines = append(lines, fmt.Sprintf("Repository %s holds %s in %s.", r.Name, human.Size(r.UsedBytes), human.Count(r.Points, "point")))
	}
	for _, flag := range report.Clusters {
		lines = append(lines, fmt.Sprintf("Cluster %s is restoring and takes no writes; that began %s, on host %s.", flag.Cluster, relative(flag.Since), flag.Worker.Host))
	}
	return lines
}

func words(standing health.Standing) string { return strings.ReplaceAll(string(standing), "_", " ") }

func relative(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return humanize.Time(t)
}
