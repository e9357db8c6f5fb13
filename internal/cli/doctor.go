package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/human"
	"github.com/synvault/synvault/internal/node"
	"github.com/synvault/synvault/pkg/events"
)

// check is one line of the doctor's findings.
type check struct {
	Name   string      `json:"check"`
	Result checkResult `json:"result"`
	Detail string      `json:"detail"`
}

type checkResult string

// A check is unused if it did not pass but no job depends on it.
const (
	checkOK      checkResult = "ok"
	checkWarning checkResult = "warning"
	checkUnused  checkResult = "unused"
	checkFailed  checkResult = "failed"
)

func checked(name, detail string, warnings []string, err error) check {
	switch {
	case err != nil:
		return check{name, checkFailed, err.Error()}
	case len(warnings) > 0:
		return check{name, checkWarning, strings.Join(warnings, "; ")}
	}
	return check{name, checkOK, detail}
}

func (c *CLI) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check staging, the bus, ZFS, libvirt and every repository",
		Long: "Check this machine's staging and bus, ZFS and libvirt on every host that is up,\n" +
			"and every repository. ZFS or libvirt may be absent where no job needs it.",
		Example: "  synvault doctor",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options, err := c.options(slog.LevelError)
			if err != nil {
				return err
			}
			checks := c.examine(cmd, options)
			if slices.ContainsFunc(checks, func(one check) bool { return one.Result == checkFailed }) {
				err = errors.New("some checks failed")
			}
			return errors.Join(err, c.showTable(checks, "", []string{"CHECK", "RESULT", "DETAIL"}, func(one check) []string {
				return []string{one.Name, string(one.Result), one.Detail}
			}))
		},
	}
}

func (c *CLI) examine(cmd *cobra.Command, options node.Options) []check {
	staging, err := node.CheckStaging(cmd.Context(), options)
	checks := []check{checked("staging", staging, nil, err)}
	if options.Config.Bus.URL != "" {
		warnings, err := node.CheckBus(cmd.Context(), options)
		checks = append(checks, checked("NATS servers", "logged in", warnings, err))
		if !slices.Contains(options.Config.Services, events.Catalog) && c.remote() == "" {
			return append(checks, check{"catalog", checkUnused, "none runs here; run doctor where one does, to check the hosts and repositories"})
		}
	}
	var further []check
	err = c.connected(node.Brief, func(ctx context.Context, client *api.Client, _ []string) error {
		hosts, hostsErr := checkHosts(ctx, client)
		repositories, err := checkRepositories(ctx, client)
		further = append(hosts, repositories...)
		return errors.Join(hostsErr, err)
	})(cmd, nil)
	return append(append(checks, checked("bus", "the log is current", nil, err)), further...)
}

func checkHosts(ctx context.Context, client *api.Client) (checks []check, err error) {
	var filter app.JobFilter
	jobs, jobsErr := api.All(ctx, client, api.ListJobs, &filter, &filter.Paging)
	hosts, err := api.ListHosts.Call(ctx, client, app.None{})
	for _, host := range hosts.Items {
		if len(host.Services) == 0 && host.Jobs > 0 {
			checks = append(checks, check{"host " + string(host.Name), checkFailed, "it has jobs and is not running; start `synvault serve` there"})
		}
		if !slices.Contains(host.Services, events.Runner) {
			continue
		}
		has := func(kind events.SourceKind) bool {
			return slices.ContainsFunc(jobs, func(job app.Job) bool {
				return job.Host == host.Name && strings.HasPrefix(job.Source, string(kind)+":")
			})
		}
		checks = append(checks,
			checkSources(ctx, client, "ZFS", app.SourceFilter{Kind: events.SourceZFS, Host: host.Name}, has(events.SourceZFS) || has(events.SourceVM)),
			checkSources(ctx, client, "libvirt", app.SourceFilter{Kind: events.SourceVM, Host: host.Name}, has(events.SourceVM)))
	}
	return checks, errors.Join(jobsErr, err)
}

func checkSources(ctx context.Context, client *api.Client, system string, filter app.SourceFilter, needed bool) check {
	sources, err := api.ListSources.Call(ctx, client, filter)
	if len(sources.Unanswered) > 0 {
		err = errors.New(sources.Unanswered[0].Problem)
	}
	found := checked(fmt.Sprintf("%s on %s", system, filter.Host), human.Count(len(sources.Items), "source"), nil, err)
	if err != nil && !needed {
		found.Result = checkUnused
	}
	return found
}

func checkRepositories(ctx context.Context, client *api.Client) (checks []check, err error) {
	var paging app.Paging
	repositories, err := api.All(ctx, client, api.ListRepositories, &paging, &paging)
	for _, repository := range repositories {
		tested, err := api.TestRepository.Call(ctx, client, app.Ref{ID: string(repository.ID)})
		checks = append(checks, checked("repository "+repository.Name, repository.Connection.Location, tested.Warnings, err))
	}
	return checks, err
}
