package events

import "slices"

// Service is one of the six parts that a synvault process can run.
type Service string

// The services.
const (
	Scheduler   Service = "scheduler"
	Runner      Service = "runner"
	Mover       Service = "mover"
	Catalog     Service = "catalog"
	Restorer    Service = "restorer"
	Coordinator Service = "cluster-coordinator"
)

// Services lists them all.
func Services() []Service {
	return []Service{Scheduler, Runner, Mover, Catalog, Restorer, Coordinator}
}

// Trusted reports whether the service may read the whole log and append to it.
// The others see only their host's events, and report to the catalog.
func (s Service) Trusted() bool { return s != Runner && s != Restorer }

// CheckServices refuses an empty list and unknown names.
func CheckServices(services []Service) error {
	if len(services) == 0 {
		return Errorf(CodeInvalid, "name at least one service of %v", Services())
	}
	for _, service := range services {
		if !slices.Contains(Services(), service) {
			return Errorf(CodeInvalid, "%q is not one of the services %v", service, Services())
		}
	}
	return nil
}
