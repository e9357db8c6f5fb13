package app

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/synvault/synvault/internal/codec"
	"github.com/synvault/synvault/internal/location"
	"github.com/synvault/synvault/internal/seal"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// RepositorySettings creates or edits a repository. What is left out keeps its
// default, or its present value.
type RepositorySettings struct {
	Location           *string               `json:"location,omitempty" example:"s3://bucket/prefix?region=eu-central-1"`
	Host               *events.Host          `json:"host,omitempty" doc:"The host whose movers open a repository that is not S3"`
	Credentials        *location.Credentials `json:"credentials,omitempty" writeOnly:"true"`
	Compress           *bool                 `json:"compress,omitempty"`
	Recipients         *[]string             `json:"recipients,omitempty" doc:"age public keys"`
	ReadOnly           *bool                 `json:"read_only,omitempty"`
	LockDays           *int                  `json:"lock_days,omitempty"`
	CapacityLimitBytes *int64                `json:"capacity_limit_bytes,omitempty"`
	BandwidthLimitBPS  *int64                `json:"bandwidth_limit_bps,omitempty"`
}

// NewRepository is a repository to add.
type NewRepository struct {
	Name string `json:"name"`
	RepositorySettings
	Existing     bool `json:"existing,omitempty" doc:"Adopt the repository that is at the location"`
	CreateBucket bool `json:"create_bucket,omitempty"`
}

// configure applies settings to a repository.
func (a *App) configure(repository *events.Repository, settings RepositorySettings) error {
	set(&repository.Encoding.Compressed, settings.Compress)
	set(&repository.Encoding.Recipients, settings.Recipients)
	set(&repository.ReadOnly, settings.ReadOnly)
	set(&repository.LockDays, settings.LockDays)
	set(&repository.CapacityLimit, settings.CapacityLimitBytes)
	set(&repository.BytesPerSecond, settings.BandwidthLimitBPS)
	if err := codec.CheckRecipient(repository.Encoding.Recipients...); err != nil {
		return err
	}
	if settings.Location != nil || settings.Host != nil || repository.Location == "" {
		if err := a.place(repository, settings); err != nil {
			return err
		}
	}
	if repository.Kind != events.RepositoryS3 {
		repository.SealedSecret = nil
		return nil
	}
	if settings.Credentials == nil {
		return nil
	}
	secret, err := json.Marshal(settings.Credentials)
	if err == nil {
		repository.SealedSecret, err = seal.To(a.Log.Read(state.State.Installation).Recipient, secret)
	}
	return err
}

// place sets where a repository is, and so which movers open it.
func (a *App) place(repository *events.Repository, settings RepositorySettings) error {
	var named events.Host
	set(&named, settings.Host)
	before := repository.Location
	set(&repository.Location, settings.Location)
	parsed, err := location.Parse(repository.Location)
	if err != nil {
		return err
	}
	repository.Location, repository.Kind = parsed.String(), parsed.Kind
	if repository.Location != before {
		repository.Path = ""
	}
	switch parsed.Kind {
	case events.RepositoryS3:
		repository.Host = events.AnyHost
	case events.RepositoryPeer:
		repository.Host = parsed.Host
		return a.checkPeer(*repository)
	default:
		repository.Host, err = a.hostFor(events.Mover, named, repository.Host)
	}
	return err
}

func (a *App) checkPeer(repository events.Repository) error {
	if repository.Kind == events.RepositoryPeer && !slices.Contains(a.hostsOffering(events.Mover), repository.Host) {
		return events.Errorf(events.CodePeerUnavailable, "no mover is running on peer %s", repository.Host)
	}
	return nil
}

// CreateRepositoryInput is the input of [App.CreateRepository].
type CreateRepositoryInput struct{ Body NewRepository }

// CreateRepository sets up or adopts a repository.
func (a *App) CreateRepository(ctx context.Context, input CreateRepositoryInput) (Repository, error) {
	attach := state.AttachRepository{Repository: events.Repository{Name: input.Body.Name}, Mode: events.AttachNew, CreateBucket: input.Body.CreateBucket}
	if input.Body.Existing {
		attach.Mode = events.AttachExisting
	}
	if err := a.configure(&attach.Repository, input.Body.RepositorySettings); err != nil {
		return Repository{}, err
	}
	return a.attach(ctx, attach)
}

// attach waits for a mover to open a repository and, if it may hold points that
// the catalog lacks, to list them.
func (a *App) attach(ctx context.Context, command state.AttachRepository) (Repository, error) {
	command.Request = request("", "")
	result, err := a.ask(ctx, command.ID, command)
	if err != nil {
		return Repository{}, err
	}
	show := a.GetRepository
	if command.Mode == events.AttachExisting || command.Mode == events.AttachEither {
		show = a.ScanRepository
	}
	shown, err := show(ctx, Ref{ID: command.Repository.Name})
	shown.Warnings = append(result.Warnings, shown.Warnings...)
	return shown, err
}

// UpdateRepositoryInput is the input of [App.UpdateRepository].
type UpdateRepositoryInput struct {
	Ref
	Body RepositorySettings
}

// UpdateRepository edits a repository, if a mover finds it under the new settings.
func (a *App) UpdateRepository(ctx context.Context, input UpdateRepositoryInput) (Repository, error) {
	known, err := a.findRepository(input.ID)
	if err == nil {
		err = a.configure(&known.Repository, input.Body)
	}
	if err != nil {
		return Repository{}, err
	}
	return a.attach(ctx, state.AttachRepository{Repository: known.Repository, Mode: events.AttachEdit})
}

// TestLocationInput is the input of [App.TestLocation].
type TestLocationInput struct{ Body RepositorySettings }

// TestLocation tests a location that has not been added.
func (a *App) TestLocation(ctx context.Context, input TestLocationInput) (Repository, error) {
	var repository state.Repository
	if err := a.configure(&repository.Repository, input.Body); err != nil {
		return Repository{}, err
	}
	return a.probe(ctx, repository)
}
