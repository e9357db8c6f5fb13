package natstest_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/e2e/natstest"
)

func connect(t *testing.T, url, password string) (*nats.Conn, error) {
	conn, err := nats.Connect(url, nats.UserInfo(natstest.User, password))
	t.Cleanup(conn.Close)
	return conn, err
}

func TestReloadReplacesTheLogins(t *testing.T) {
	cluster := natstest.Start(t, 1, natstest.OneAccount)
	cluster.Reload(strings.Replace(natstest.OneAccount, natstest.Password, "another", 1))
	_, err := connect(t, cluster.URL(), natstest.Password)
	require.ErrorIs(t, err, nats.ErrAuthorization)
	_, err = connect(t, cluster.URL(), "another")
	require.NoError(t, err)
}

func TestNoRouteGoesRoundACut(t *testing.T) {
	cluster := natstest.Start(t, 3, natstest.OneAccount)
	near, err := connect(t, cluster.Servers[0].Address, natstest.Password)
	require.NoError(t, err)
	far, err := connect(t, cluster.Servers[1].Address, natstest.Password)
	require.NoError(t, err)
	_, err = far.Subscribe("echo", func(message *nats.Msg) { _ = message.Respond(nil) })
	require.NoError(t, err)
	answered := func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		defer cancel()
		_, err := near.RequestWithContext(ctx, "echo", nil)
		return err == nil
	}

	harness.Wait(t, "a route", answered)
	cluster.Servers[1].Routes.Cut()
	require.False(t, answered())
	cluster.Servers[1].Routes.Reset()
	cluster.Servers[1].Routes.Mend()
	harness.Wait(t, "a new route", answered)
}
