package app

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// Host is a machine that runs services, or is expected to.
type Host struct {
	Name       events.Host      `json:"name"`
	Status     string           `json:"status" enum:"up,down,drained,revoked"`
	Services   []events.Service `json:"services" nullable:"false" doc:"Those that are running now"`
	Version    string           `json:"version"`
	LastSeenAt *time.Time       `json:"last_seen_at"`
	Confined   bool             `json:"confined" doc:"It has a login of its own, from host add"`
	Jobs       int              `json:"jobs"`
	Tasks      int              `json:"active_tasks" doc:"Those that its processes have taken on"`
}

// ListHosts lists the hosts by name.
func (a *App) ListHosts(context.Context, None) (Page[Host], error) {
	hosts := map[events.Host]*Host{}
	named := func(name events.Host) *Host {
		if hosts[name] == nil {
			hosts[name] = &Host{Name: name, Status: "down", Services: []events.Service{}}
		}
		return hosts[name]
	}
	for _, heartbeat := range a.Pulse.Living() {
		host := named(heartbeat.Worker.Host)
		host.Status, host.Version, host.LastSeenAt = "up", heartbeat.Version, &heartbeat.Heard
		host.Services = slices.Compact(slices.Sorted(slices.Values(append(host.Services, heartbeat.Services...))))
	}
	a.Log.View(func(s state.State) {
		for _, job := range s.OwnJobs() {
			named(job.Source.Host).Jobs++
		}
		for _, task := range s.OpenTasks() {
			for _, name := range slices.Compact([]events.Host{working(task.OnHost), working(task.OnMover)}) {
				if name != "" {
					named(name).Tasks++
				}
			}
		}
		for _, name := range s.DrainedHosts() {
			named(name).Status = "drained"
		}
		for _, login := range s.Logins() {
			if login.Kind != events.HostLogin {
				continue
			}
			host := named(events.Host(login.Name))
			if host.Confined = true; login.Revoked {
				host.Status = "revoked"
			}
		}
	})
	page := Page[Host]{Items: []Host{}}
	for _, name := range slices.Sorted(maps.Keys(hosts)) {
		page.Items = append(page.Items, *hosts[name])
	}
	return page, nil
}

// working returns the host that has a part in hand, if any.
func working(part state.Part) events.Host {
	if !part.Open {
		return ""
	}
	return part.Worker.Host
}

// GetHost returns a host.
func (a *App) GetHost(ctx context.Context, ref Ref) (Host, error) {
	hosts, err := a.ListHosts(ctx, None{})
	for _, host := range hosts.Items {
		if string(host.Name) == ref.ID {
			return host, err
		}
	}
	return Host{}, events.Errorf(events.CodeHostNotFound, "there is no host %q; `synvault host list` shows them", ref.ID)
}

// DrainInput is the input of [App.DrainHost].
type DrainInput struct {
	Ref
	Undo bool `query:"undo" doc:"Let the host take work again"`
}

// DrainHost stops a host from taking new work. What it has in hand goes on.
func (a *App) DrainHost(ctx context.Context, input DrainInput) (Host, error) {
	host, err := a.GetHost(ctx, input.Ref)
	if err == nil {
		err = a.Log.Execute(ctx, state.DrainHost{Host: host.Name, Drained: !input.Undo})
	}
	if err != nil {
		return Host{}, err
	}
	return a.GetHost(ctx, input.Ref)
}
