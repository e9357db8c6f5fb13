package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/cobra"

	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/location"
	"github.com/synvault/synvault/internal/node"
	"github.com/synvault/synvault/pkg/events"
)

func (c *CLI) hostCommand() *cobra.Command {
	return group("host", "Add and manage hosts",
		c.hostAddCommand(), c.hostListCommand(), c.hostDrainCommand(), c.hostAccountsCommand(), c.hostCleanupCommand(),
		c.revokeCommand(events.HostLogin, "  synvault host revoke kvm2"))
}

// hostFile is the config file of a new host.
type hostFile struct {
	Host     string           `toml:"host"`
	Services []events.Service `toml:"services"`
	Bus      struct {
		URL  string `toml:"url"`
		NKey string `toml:"nkey" comment:"This host's secret. It opens nothing of any other host's."`
		CA   string `toml:"ca,omitempty,multiline"`
	} `toml:"bus"`
	Staging struct {
		Location        string `toml:"location"`
		AccessKeyID     string `toml:"access_key_id,omitempty"`
		SecretAccessKey string `toml:"secret_access_key,omitempty"`
	} `toml:"staging"`
}

func (c *CLI) hostAddCommand() *cobra.Command {
	var output string
	var stagingKeys bool
	cmd := &cobra.Command{
		Use:     "add NAME",
		Short:   "Write the one file that a new host needs",
		Long:    "Write the one file that a new host needs. Install it there as /etc/synvault/synvault.toml.",
		Example: "  synvault host add kvm2 --output kvm2.toml",
		Args:    cobra.ExactArgs(1),
		RunE: c.connected(node.Brief, func(ctx context.Context, client *api.Client, args []string) error {
			file := hostFile{Host: args[0], Services: []events.Service{events.Runner, events.Restorer}}
			if stagingKeys {
				keys := location.CredentialsFromEnv()
				if keys == nil {
					return events.Errorf(events.CodeInvalid, "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY to this host's keys for the staging bucket")
				}
				file.Staging.AccessKeyID, file.Staging.SecretAccessKey = keys.AccessKeyID, keys.SecretAccessKey
			}
			path := cmp.Or(output, filepath.Base(file.Host)+".toml")
			login, err := c.issueLogin(ctx, client, app.NewLogin{Kind: events.HostLogin, Name: file.Host}, path, func(login app.Login, seed []byte) ([]byte, error) {
				file.Bus.URL, file.Bus.NKey, file.Bus.CA, file.Staging.Location = login.URL, string(seed), login.CA, login.Staging
				return toml.Marshal(file)
			})
			if err != nil {
				return err
			}
			return c.show(login, func() {
				c.printf("Wrote %s. Move it to %s as /etc/synvault/synvault.toml, and start `synvault serve` there.", path, login.Name)
			})
		}),
	}
	cmd.Flags().StringVar(&output, "output", "", "`FILE` to write (default NAME.toml)")
	cmd.Flags().BoolVar(&stagingKeys, "staging-keys", false, "put the keys in the AWS_* variables in the file, as this host's for the staging bucket")
	return cmd
}

func (c *CLI) hostListCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List hosts and the services that they run", Example: "  synvault host list", Args: cobra.NoArgs,
		RunE: c.connected(node.Brief, func(ctx context.Context, client *api.Client, _ []string) error {
			hosts, err := api.ListHosts.Call(ctx, client, app.None{})
			if err != nil {
				return err
			}
			header := []string{"NAME", "STATUS", "JOBS", "TASKS", "LAST SEEN", "VERSION", "SERVICES"}
			return c.showTable(hosts.Items, "There are no hosts.", header, func(host app.Host) []string {
				return []string{
					string(host.Name), host.Status, strconv.Itoa(host.Jobs), strconv.Itoa(host.Tasks), when(host.LastSeenAt),
					cmp.Or(host.Version, "-"), strings.Trim(fmt.Sprint(host.Services), "[]"),
				}
			})
		}),
	}
}

func (c *CLI) hostDrainCommand() *cobra.Command {
	var input app.DrainInput
	cmd := &cobra.Command{
		Use:     "drain NAME",
		Short:   "Stop a host from taking new work, and wait for what it has in hand",
		Example: "  synvault host drain kvm2\n  synvault host drain kvm2 --undo",
		Args:    cobra.ExactArgs(1),
		RunE: c.connected(node.Brief, func(ctx context.Context, client *api.Client, args []string) error {
			input.ID = args[0]
			host, err := api.DrainHost.Call(ctx, client, input)
			for err == nil && !input.Undo && host.Tasks > 0 && len(host.Services) > 0 {
				time.Sleep(pollMillis * time.Millisecond)
				host, err = api.GetHost.Call(ctx, client, input.Ref)
			}
			if err != nil {
				return err
			}
			return c.show(host, func() { c.printf("Host %s is %s.", host.Name, host.Status) })
		}),
	}
	cmd.Flags().BoolVar(&input.Undo, "undo", false, "let the host take work again")
	return cmd
}

func (c *CLI) hostAccountsCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "accounts",
		Short:   "Print the accounts for NATS servers that are not embedded",
		Example: "  synvault host accounts > /etc/nats/synvault-accounts.conf",
		Args:    cobra.NoArgs,
		RunE: c.connected(node.Brief, func(ctx context.Context, client *api.Client, _ []string) error {
			accounts, err := api.GetAccounts.Call(ctx, client, app.None{})
			if err != nil {
				return err
			}
			return c.show(accounts, func() { c.printf("%s", strings.TrimSpace(accounts.Config)) })
		}),
	}
}
