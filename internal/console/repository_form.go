package console

import (
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"

	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/location"
	"github.com/synvault/synvault/pkg/events"
)

// repositoryForm is the wizard for a new repository or, if the repository has an
// id, its settings.
type repositoryForm struct {
	app.Repository
	Here events.Host
	// Movers are the hosts that can open a repository, and Peers those but this one.
	Movers, Peers picker[events.Host]
}

func (c *console) newRepository(r *http.Request) (repositoryForm, error) {
	p := repositoryForm{Here: c.app.Worker.Host}
	hosts, err := c.hosts(r)
	for _, host := range hosts.Items {
		whyNot := ""
		if !slices.Contains(host.Services, events.Mover) {
			whyNot = "no mover is running there"
		}
		if p.Movers.add(host.Name, string(host.Name), whyNot); host.Name != p.Here {
			p.Peers.add(host.Name, string(host.Name), whyNot)
		}
	}
	return p, err
}

func (c *console) editRepository(r *http.Request) (repositoryForm, error) {
	repository, err := c.app.GetRepository(r.Context(), ref(r))
	return repositoryForm{Repository: repository}, err
}

func (c *console) repositoryPools(r *http.Request) (poolPicker, error) {
	sources, err := c.app.ListSources(r.Context(), app.SourceFilter{Kind: events.SourceZFS})
	return c.pools(sources, events.Mover), err
}

func repositorySettings(r *http.Request) (app.RepositorySettings, error) {
	f := &form{Request: r}
	settings := app.RepositorySettings{
		Compress: new(f.checked("compress")), ReadOnly: new(f.checked("read_only")), Recipients: new(f.list("recipients")),
		LockDays: f.given("lock_days", f.number), CapacityLimitBytes: new(f.size("capacity")), BandwidthLimitBPS: new(f.size("bandwidth")),
	}
	if keys := (location.Credentials{AccessKeyID: f.text("access_key"), SecretAccessKey: f.text("secret_key")}); keys != (location.Credentials{}) {
		settings.Credentials = &keys
	}
	host, where := place(f)
	if settings.Location = &where; host != "" {
		settings.Host = &host
	}
	return settings, f.err
}

// place writes the wizard's fields as a location.
func place(f *form) (host events.Host, where string) {
	host, kind := events.Host(f.text("host")), events.RepositoryKind(f.text("kind"))
	address := url.URL{Scheme: string(kind)}
	switch kind {
	case events.RepositoryNFS:
		address.Host, address.Path = f.text("server"), f.text("export")
	case events.RepositoryS3:
		options := url.Values{}
		for _, name := range []string{"endpoint", "region"} {
			if f.text(name) != "" {
				options.Set(name, f.text(name))
			}
		}
		address.Host, address.Path, address.RawQuery = f.text("bucket"), f.text("prefix"), options.Encode()
	case events.RepositoryZFS:
		host, address.Host = pickedPool(f)
	case events.RepositoryPeer:
		address.Host, address.Path = f.text("peer"), path.Join("/", f.text("peer_pool"))
	default:
		return host, f.text("location")
	}
	return host, address.String()
}

func (c *console) testLocation(r *http.Request) (outcome, error) {
	settings, err := repositorySettings(r)
	if err != nil {
		return outcome{}, err
	}
	tested, err := c.app.TestLocation(r.Context(), app.TestLocationInput{Body: settings})
	return outcome{Notice: fmt.Sprintf("The connection to %s works.", tested.Connection.Location), Warnings: tested.Warnings}, err
}

func (c *console) createRepository(r *http.Request) (outcome, error) {
	settings, err := repositorySettings(r)
	if err != nil {
		return outcome{}, err
	}
	f := form{Request: r}
	return saved("Added")(c.app.CreateRepository(r.Context(), app.CreateRepositoryInput{Body: app.NewRepository{
		Name: f.text("name"), RepositorySettings: settings, Existing: f.checked("existing"), CreateBucket: f.checked("create_bucket"),
	}}))
}

func (c *console) updateRepository(r *http.Request) (outcome, error) {
	settings, err := repositorySettings(r)
	if err != nil {
		return outcome{}, err
	}
	return saved("Saved")(c.app.UpdateRepository(r.Context(), app.UpdateRepositoryInput{Ref: ref(r), Body: settings}))
}

func saved(verb string) func(app.Repository, error) (outcome, error) {
	return func(repository app.Repository, err error) (outcome, error) {
		return outcome{
			Go: "/repositories/" + string(repository.ID), Notice: fmt.Sprintf("%s repository %s.", verb, repository.Name), Warnings: repository.Warnings,
		}, err
	}
}
