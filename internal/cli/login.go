package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/nats-io/nkeys"
	"github.com/spf13/cobra"

	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/node"
	"github.com/synvault/synvault/pkg/events"
)

// issueLogin makes a key here, has the server admit it, and writes what content
// makes of its seed to a new file. The seed goes nowhere else.
func (c *CLI) issueLogin(ctx context.Context, client *api.Client, wanted app.NewLogin, path string, content func(app.Login, []byte) ([]byte, error)) (login app.Login, err error) {
	key, err := nkeys.CreateUser()
	if err != nil {
		return login, err
	}
	wanted.NKey, _ = key.PublicKey() // a key that was just made has both halves
	seed, _ := key.Seed()
	err = createFile(path, func(file *os.File) (err error) {
		if login, err = api.IssueLogin.Call(ctx, client, app.IssueLoginInput{Body: wanted}); err != nil {
			return err
		}
		text, err := content(login, seed)
		if err == nil {
			_, err = file.Write(text)
		}
		return err
	})
	if err == nil {
		c.remindOfAccounts(login)
	}
	return login, err
}

func (c *CLI) remindOfAccounts(login app.Login) {
	if login.External {
		c.warn([]string{"the NATS servers need the new accounts: save `synvault host accounts` on each, and reload it twice"})
	}
}

func (c *CLI) revokeCommand(kind events.LoginKind, example string) *cobra.Command {
	return &cobra.Command{
		Use: "revoke NAME", Short: fmt.Sprintf("Shut a %s out of the bus", kind), Example: example, Args: cobra.ExactArgs(1),
		RunE: c.connected(node.Brief, func(ctx context.Context, client *api.Client, args []string) error {
			login, err := api.RevokeLogin.Call(ctx, client, app.LoginRef{Kind: kind, Name: args[0]})
			if err != nil {
				return err
			}
			c.remindOfAccounts(login)
			return c.show(login, func() { c.printf("Revoked the login of %s %s.", kind, login.Name) })
		}),
	}
}

func (c *CLI) eventsLoginCommand() *cobra.Command {
	wanted := app.NewLogin{Kind: events.ReaderLogin}
	var output string
	cmd := &cobra.Command{
		Use:     "login NAME",
		Short:   "Make a read-only NATS login, and print the nats CLI's flags for it",
		Example: "  nats $(synvault events login audit) sub run.requested\n  synvault events login ci --may-run --output ci.nkey",
		Args:    cobra.ExactArgs(1),
		RunE: c.connected(node.Brief, func(ctx context.Context, client *api.Client, args []string) error {
			wanted.Name = args[0]
			path, err := filepath.Abs(cmp.Or(output, filepath.Base(wanted.Name)+".nkey"))
			if err != nil {
				return err
			}
			flags := []string{"--nkey", path}
			login, err := c.issueLogin(ctx, client, wanted, path, func(login app.Login, seed []byte) ([]byte, error) {
				if login.CA == "" {
					return append(seed, '\n'), nil
				}
				flags = append(flags, "--tlsca", path+".ca.pem")
				return append(seed, '\n'), os.WriteFile(path+".ca.pem", []byte(login.CA), 0o600)
			})
			if err != nil {
				return err
			}
			flags = append([]string{"--server", login.URL, "--js-api-prefix", login.APIPrefix}, flags...)
			return c.show(struct {
				app.Login
				Flags []string `json:"flags"`
			}{login, flags}, func() { c.printf("%s", strings.Join(flags, " ")) })
		}),
	}
	cmd.Flags().StringVar(&output, "output", "", "`FILE` for the key (default NAME.nkey)")
	cmd.Flags().BoolVar(&wanted.MayRun, "may-run", false, "also let it ask for runs")
	return cmd
}
