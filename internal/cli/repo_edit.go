package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/codec"
	"github.com/synvault/synvault/internal/human"
	"github.com/synvault/synvault/internal/location"
	"github.com/synvault/synvault/internal/node"
	"github.com/synvault/synvault/pkg/events"
)

// repoFlags are the flags that `repo add` and `repo edit` share.
type repoFlags struct {
	cmd                 *cobra.Command
	host, keyOut        string
	compress, readOnly  bool
	plaintext           bool
	recipients          []string
	lockDays            int
	capacity, bandwidth sizeFlag
}

func (f *repoFlags) addTo(cmd *cobra.Command) {
	f.cmd = cmd
	flags := cmd.Flags()
	flags.BoolVar(&f.compress, "compress", false, "compress new points with zstd")
	flags.StringArrayVar(&f.recipients, "recipient", nil, "encrypt new points to this age public `KEY`; may be repeated")
	flags.StringVar(&f.keyOut, "key-out", "", "make a key, encrypt new points to it, and save it in `FILE`")
	flags.BoolVar(&f.readOnly, "read-only", false, "never write to the repository")
	flags.IntVar(&f.lockDays, "lock-days", 0, "keep each point immutable for `N` days with S3 Object Lock")
	flags.Var(&f.capacity, "capacity", "warn when the repository holds more than this, such as 2TB")
	flags.Var(&f.bandwidth, "bandwidth", "limit each mover to this much a second, such as 20MB")
	flags.StringVar(&f.host, "host", "", "host whose movers open the repository (default this one)")
}

// save calls the server with the settings that were given. A new key is on disk
// before anything can be encrypted to it.
func (f *repoFlags) save(ctx context.Context, client *api.Client, name string, call func(app.RepositorySettings) (app.Repository, error)) (app.Repository, error) {
	settings := app.RepositorySettings{
		Host:               given(f.cmd, "host", events.Host(f.host)),
		Compress:           given(f.cmd, "compress", f.compress),
		Recipients:         given(f.cmd, "recipient", f.recipients),
		ReadOnly:           given(f.cmd, "read-only", f.readOnly),
		LockDays:           given(f.cmd, "lock-days", f.lockDays),
		CapacityLimitBytes: given(f.cmd, "capacity", int64(f.capacity.Size)),
		BandwidthLimitBPS:  given(f.cmd, "bandwidth", int64(f.bandwidth.Size)),
	}
	if f.plaintext {
		settings.Recipients = &[]string{}
	}
	if !f.cmd.Flags().Changed("key-out") {
		return call(settings)
	}

	keyFile, recipient, err := codec.GenerateKey()
	if err == nil {
		err = createFile(f.keyOut, func(file *os.File) error {
			_, err := file.Write(keyFile)
			return err
		})
	}
	if err != nil {
		return app.Repository{}, err
	}
	settings.Recipients = new(append(f.recipients, recipient))
	repository, err := call(settings)
	switch {
	case err == nil:
		return repository, nil
	case keyUnused(ctx, client, name, recipient, err):
		return repository, errors.Join(err, os.Remove(f.keyOut))
	}
	return repository, fmt.Errorf("%w\nkeep %s, which may be in use; to use it again, give --recipient %s", err, f.keyOut, recipient)
}

// keyUnused reports whether a failure is sure to have left a key unrecorded.
func keyUnused(ctx context.Context, client *api.Client, name, recipient string, failure error) bool {
	code := events.CodeOf(failure)
	if api.StatusOf(code) >= http.StatusInternalServerError && code != events.CodeRepositoryUnavailable {
		return false
	}
	known, err := api.GetRepository.Call(ctx, client, app.Ref{ID: name})
	return events.CodeOf(err) == events.CodeRepositoryNotFound || err == nil && !slices.Contains(known.Recipients, recipient)
}

func (c *CLI) showSavedRepository(verb string, repository app.Repository, flags *repoFlags) error {
	c.warn(repository.Warnings)
	return c.show(repository, func() {
		c.printf("%s repository %s at %s, with %s.", verb, repository.Name, repository.Connection.Location, human.Count(repository.Points, "point"))
		if flags.keyOut != "" {
			c.printf("Keep %s safe and off this machine: without it, no new point can be restored.", flags.keyOut)
		}
	})
}

func (c *CLI) repoAddCommand() *cobra.Command {
	var flags repoFlags
	var wanted app.NewRepository
	cmd := &cobra.Command{
		Use:   "add NAME LOCATION",
		Short: "Set up a repository, or adopt an existing one",
		Long:  "Set up a repository, or adopt an existing one with its points.\n\n" + locationHelp,
		Example: `  synvault repo add local /mnt/backups
  synvault repo add offsite 's3://backups/kvm1?region=eu-central-1' --compress --key-out offsite.key
  synvault repo add old nfs://nas/export/backups --existing --read-only`,
		Args: cobra.ExactArgs(2),
		RunE: c.connected(node.Brief, func(ctx context.Context, client *api.Client, args []string) error {
			where, credentials, err := place(args[1])
			if err != nil {
				return err
			}
			repository, err := flags.save(ctx, client, args[0], func(settings app.RepositorySettings) (app.Repository, error) {
				settings.Location, settings.Credentials = &where, credentials
				wanted.Name, wanted.RepositorySettings = args[0], settings
				return api.CreateRepository.Call(ctx, client, app.CreateRepositoryInput{Body: wanted})
			})
			if err != nil {
				return err
			}
			return c.showSavedRepository("Added", repository, &flags)
		}),
	}
	flags.addTo(cmd)
	cmd.Flags().BoolVar(&wanted.Existing, "existing", false, "adopt the repository that is there, with its points")
	cmd.Flags().BoolVar(&wanted.CreateBucket, "create-bucket", false, "create the bucket, with Object Lock if --lock-days is given")
	return cmd
}

func (c *CLI) repoEditCommand() *cobra.Command {
	var flags repoFlags
	var moved string
	var newCredentials bool
	cmd := &cobra.Command{
		Use:     "edit NAME",
		Short:   "Change a repository's options, credentials or address",
		Example: "  synvault repo edit offsite --bandwidth 20MB\n  synvault repo edit offsite --credentials\n  synvault repo edit usb --location /media/backups",
		Args:    cobra.ExactArgs(1),
		RunE: c.connected(node.Brief, func(ctx context.Context, client *api.Client, args []string) error {
			repository, err := flags.save(ctx, client, args[0], func(settings app.RepositorySettings) (_ app.Repository, err error) {
				if moved != "" {
					if moved, _, err = place(moved); err != nil {
						return app.Repository{}, err
					}
					settings.Location = &moved
				}
				if newCredentials {
					if settings.Credentials = location.CredentialsFromEnv(); settings.Credentials == nil {
						return app.Repository{}, events.Errorf(events.CodeInvalid, "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY to the new keys")
					}
				}
				return api.UpdateRepository.Call(ctx, client, app.UpdateRepositoryInput{ID: args[0], Body: settings})
			})
			if err != nil {
				return err
			}
			return c.showSavedRepository("Updated", repository, &flags)
		}),
	}
	flags.addTo(cmd)
	cmd.Flags().BoolVar(&flags.plaintext, "no-encryption", false, "stop encrypting new points")
	cmd.MarkFlagsMutuallyExclusive("no-encryption", "recipient")
	cmd.MarkFlagsMutuallyExclusive("no-encryption", "key-out")
	cmd.Flags().StringVar(&moved, "location", "", "the new `LOCATION` of the same repository")
	cmd.Flags().BoolVar(&newCredentials, "credentials", false, "replace the stored keys with those in the AWS_* variables")
	return cmd
}
