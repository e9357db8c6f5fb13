package app

import (
	"context"
	"fmt"
	"strings"

	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// VM is a virtual machine as its host sees it now.
type VM struct {
	Name      string      `json:"name"`
	UUID      string      `json:"uuid"`
	Host      events.Host `json:"host"`
	State     string      `json:"state"`
	Datasets  []string    `json:"datasets" nullable:"false"`
	Protected bool        `json:"protected" doc:"Whether it has a job that is not paused"`
	Jobs      []string    `json:"jobs" nullable:"false"`
	Problem   string      `json:"problem,omitempty" doc:"Why a backup of all its disks would fail; absent once a job excludes some"`
}

func (v VM) source() events.Source {
	return events.Source{Kind: events.SourceVM, Name: v.Name, Host: v.Host, UUID: v.UUID}
}

func showVM(jobs []state.Job, found events.Found) VM {
	vm := VM{
		Name: found.Source.Name, UUID: found.Source.UUID, Host: found.Source.Host, State: found.State,
		Datasets: append([]string{}, found.Datasets...), Jobs: []string{}, Problem: found.Problem,
	}
	for _, job := range jobs {
		if job.Source.Same(found.Source) {
			vm.Jobs, vm.Protected = append(vm.Jobs, job.Name), vm.Protected || !job.Paused
			if len(job.ExcludeDisks) > 0 {
				vm.Problem = ""
			}
		}
	}
	return vm
}

// VMFilter is the input of [App.ListVMs].
type VMFilter struct {
	Host string `query:"host" doc:"Every host that is up, unless given"`
}

// VMs is the VMs of the hosts that could list theirs.
type VMs struct {
	Items    []VM     `json:"items" nullable:"false"`
	Warnings []string `json:"warnings,omitempty" doc:"One for each host that could not"`
}

// ListVMs asks the hosts for their VMs. It fails only if none can answer.
func (a *App) ListVMs(ctx context.Context, filter VMFilter) (VMs, error) {
	hosts := a.hostsOffering(events.Runner)
	if filter.Host != "" || len(hosts) == 0 {
		hosts = []events.Host{events.Host(filter.Host)}
	}
	var questions []events.Source
	for _, host := range hosts {
		questions = append(questions, events.Source{Kind: events.SourceVM, Host: host})
	}
	list, jobs := VMs{Items: []VM{}}, a.Log.Read(state.State.OwnJobs)
	for _, answer := range a.inventories(ctx, questions) {
		if answer.err != nil {
			if list.Warnings = append(list.Warnings, fmt.Sprintf("host %s: %v", answer.question.Host, answer.err)); len(list.Warnings) == len(hosts) {
				return VMs{}, answer.err
			}
		}
		for _, found := range answer.found {
			list.Items = append(list.Items, showVM(jobs, found))
		}
	}
	return list, nil
}

// ProtectVMsInput is the input of [App.ProtectVMs]. The settings name a
// repository, and neither a job nor a source.
type ProtectVMsInput struct {
	VMFilter
	Body JobSettings
}

// Protection is what came of protecting every VM.
type Protection struct {
	Added    []Job    `json:"added" nullable:"false"`
	Skipped  []VM     `json:"skipped" nullable:"false" doc:"The VMs that still have no job, each with its problem"`
	Warnings []string `json:"warnings,omitempty"`
}

// ProtectVMs adds a job, named after its VM, for each VM that has none.
func (a *App) ProtectVMs(ctx context.Context, input ProtectVMsInput) (Protection, error) {
	settings := input.Body
	if settings.RepositoryID == nil || settings.Name != nil || settings.Source != nil || settings.ExcludeDisks != nil {
		return Protection{}, events.Errorf(events.CodeInvalid, "jobs for all VMs need a repository, and take no name, source or disks to exclude")
	}
	change, err := a.change(settings)
	if err != nil {
		return Protection{}, err
	}
	a.provisioning.Lock()
	defer a.provisioning.Unlock()
	vms, err := a.ListVMs(ctx, input.VMFilter)
	if err != nil {
		return Protection{}, err
	}

	done := Protection{Added: []Job{}, Skipped: []VM{}, Warnings: vms.Warnings}
	for _, vm := range vms.Items {
		if len(vm.Jobs) > 0 {
			continue
		}
		if vm.Problem != "" {
			done.Skipped = append(done.Skipped, vm)
			continue
		}
		job := state.DefaultJob("", vm.source())
		change(&job)
		job.Name = a.Log.Read(func(s state.State) string { return freeName(vm.Name, s.NameTaken) })
		added, err := a.addJob(ctx, job)
		if err != nil {
			return Protection{}, err // the same settings would fail for the rest
		}
		done.Added = append(done.Added, added)
	}
	return done, nil
}

// Rebinding names the VM that a job is to back up from now on.
type Rebinding struct {
	VM string `json:"vm,omitempty" example:"web-restored-1@kvm2" doc:"By default, whichever VM now has the name of the job's"`
}

// RebindJobInput is the input of [App.RebindJob].
type RebindJobInput struct {
	Ref
	Body Rebinding
}

// RebindJob binds a job to the UUID of another VM. The job keeps its points.
func (a *App) RebindJob(ctx context.Context, input RebindJobInput) (Job, error) {
	job, err := a.findJob(input.ID)
	if err != nil {
		return Job{}, err
	}
	if job.Source.Kind != events.SourceVM {
		return Job{}, events.Errorf(events.CodeInvalid, "job %s does not back up a VM; `synvault job edit --source` changes its source", job.Name)
	}
	const prefix = string(events.SourceVM) + ":"
	source := events.Source{Kind: events.SourceVM, Name: job.Source.Name}
	if input.Body.VM != "" {
		source, err = events.ParseSource(prefix + strings.TrimPrefix(input.Body.VM, prefix))
	}
	if err == nil {
		source, err = a.inspect(ctx, source, job.Source.Host)
	}
	if err != nil {
		return Job{}, err
	}
	return a.updateJob(ctx, job, source, func(*events.Job) {})
}
