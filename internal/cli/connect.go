package cli

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/internal/node"
	"github.com/synvault/synvault/pkg/events"
)

// action is what a command does once it has a client.
type action func(ctx context.Context, client *api.Client, args []string) error

// connected turns an action into a command's RunE.
func (c *CLI) connected(stay node.Stay, act action) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		connection, err := c.connect(cmd.Context(), stay)
		if err != nil {
			return err
		}
		return errors.Join(act(cmd.Context(), connection.Client, args), connection.Close())
	}
}

// remote returns the URL of the other machine's API that the user named, if any.
func (c *CLI) remote() string {
	if c.ownServer {
		return ""
	}
	return cmp.Or(c.server, os.Getenv("SYNVAULT_SERVER"))
}

func (c *CLI) connect(ctx context.Context, stay node.Stay) (node.Connection, error) {
	if server := c.remote(); server != "" {
		address, err := url.Parse(server)
		if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
			return node.Connection{}, events.Errorf(events.CodeInvalid, "--server takes a URL such as https://backup.example.org:8420")
		}
		client := &api.Client{Server: address, Token: os.Getenv("SYNVAULT_TOKEN"), Transport: http.DefaultTransport}
		return node.Connection{Client: client, Close: func() error { return nil }}, nil
	}
	// What goes wrong in a command's own services reaches it as a task's error.
	options, err := c.options(slog.LevelError)
	if err != nil {
		return node.Connection{}, err
	}
	return node.Connect(ctx, options, stay, func() {
		c.notef("waiting for another synvault command in %s; with `synvault serve` running, commands do not wait", options.Dir)
	})
}

// options finds the state directory and reads the config file.
func (c *CLI) options(level slog.Level) (options node.Options, err error) {
	defaultState, defaultConfig := defaultPaths()
	dir := cmp.Or(c.stateDir, os.Getenv("SYNVAULT_STATE"), defaultState)
	if dir == "" {
		return options, events.Errorf(events.CodeInvalid, "there is no home directory to keep state in; name one with --state")
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return options, err
	}
	options = node.Options{Dir: node.Dir(dir), Config: config.Default(), Logger: c.logger(level)}

	file := cmp.Or(c.config, os.Getenv("SYNVAULT_CONFIG"))
	if _, err := os.Stat(defaultConfig); file == "" && !errors.Is(err, os.ErrNotExist) {
		file = defaultConfig
	}
	if file != "" {
		options.Config, err = config.Load(file)
	}
	return options, err
}

func defaultPaths() (state, config string) {
	if os.Geteuid() == 0 {
		return "/var/lib/synvault", "/etc/synvault/synvault.toml"
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", ""
	}
	return filepath.Join(cmp.Or(os.Getenv("XDG_STATE_HOME"), filepath.Join(home, ".local", "state")), "synvault"),
		filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "synvault", "synvault.toml")
}

func (c *CLI) logger(level slog.Level) *slog.Logger {
	options := &slog.HandlerOptions{Level: level}
	if c.json {
		return slog.New(slog.NewJSONHandler(c.stderr, options))
	}
	return slog.New(slog.NewTextHandler(c.stderr, options))
}
