package faults

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/e2e/natstest"
	"github.com/synvault/synvault/e2e/s3test"
	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/bus"
	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/internal/seal"
	"github.com/synvault/synvault/pkg/events"
)

// fleet is synvault's services, each in a process of its own, around NATS
// servers, an S3 server and one staging directory.
type fleet struct {
	t       *testing.T
	nats    *natstest.Cluster
	s3      *s3test.Server
	bucket  string
	staging string
	// settings follow the location in each config file's [staging] section.
	settings string
	moverKey string
	members  []*member
}

// member is one machine of a fleet.
type member struct {
	*harness.Host
	name, services string
	// link carries its connections to NATS.
	link    natstest.Link
	process *harness.Process
}

func newFleet(t *testing.T, servers int, settings string) *fleet {
	key, err := seal.NewKey()
	require.NoError(t, err)
	accounts := bus.Accounts(natstest.User, strconv.Quote(natstest.Password), nil)
	f := &fleet{t: t, nats: natstest.Start(t, servers, accounts), s3: s3test.Start(t), staging: t.TempDir(), settings: settings, moverKey: key.Secret()}
	f.bucket = f.s3.Bucket(t)
	return f
}

// add sets up a machine with the trusted login.
func (f *fleet) add(name, services string) *member {
	m := f.newMember(name, services, f.nats.BusConfig)
	if strings.Contains(services, "mover") {
		key := m.Path("state", "keys", "mover.key")
		require.NoError(f.t, os.MkdirAll(filepath.Dir(key), 0o700))
		require.NoError(f.t, os.WriteFile(key, []byte(f.moverKey), 0o600))
	}
	return m
}

// addHost sets up a machine with the login that `host add` gives it.
func (f *fleet) addHost(admin *member, name string) *member {
	admin.Run("host", "add", name, "--output", name+".toml")
	issued, err := config.Load(admin.Path(name + ".toml"))
	require.NoError(f.t, err)
	accounts := admin.JSON[app.Accounts]("host", "accounts").Config
	// A server connects a new account's imports only at the second reload.
	for range 2 {
		f.nats.Reload(fmt.Sprintf("SYNVAULT_BUS_PASSWORD: %q\n%s", natstest.Password, accounts))
	}
	return f.newMember(name, "runner,restorer", func(url string) string { return fmt.Sprintf("[bus]\nurl = %q\nnkey = %q", url, issued.Bus.NKey) })
}

func (f *fleet) newMember(name, services string, busConfig func(url string) string) *member {
	m := &member{name: name, services: services}
	m.Host = harness.New(f.t, fmt.Sprintf("host = %q", name), busConfig(f.nats.URLThrough(&m.link)),
		fmt.Sprintf("%s\nlocation = %q\n%s", harness.SmallSegments, f.staging, f.settings))
	m.Env = append(s3test.Env(), "AWS_SDK_UA_APP_ID="+name)
	f.members = append(f.members, m)
	return m
}

// sender names the member that made a request of the S3 server.
func sender(r *http.Request) string {
	_, name, _ := strings.Cut(r.UserAgent(), " app/")
	name, _, _ = strings.Cut(name, " ")
	return name
}

// start starts the members that have not been yet, and waits until all are up.
func (f *fleet) start() {
	for _, m := range f.members {
		if m.process == nil {
			m.start()
			harness.Wait(f.t, m.name+" to start", func() bool {
				require.False(f.t, m.process.Exited(), m.process.Stderr())
				return m.up()
			})
		}
	}
}

func (m *member) start() {
	process := m.Start("serve", "--json", "--listen", "127.0.0.1:0", "--services", m.services)
	m.process = process
	m.T.Cleanup(func() {
		if m.T.Failed() {
			m.T.Logf("%s said:\n%s", m.name, process.Stderr())
		}
	})
}

func (m *member) up() bool { return !m.process.Exited() && m.process.Stdout() != "" }

// client reaches a catalog at its socket, which unlike its port outlasts restarts.
func (m *member) client() *api.Client {
	return &api.Client{Server: &url.URL{Scheme: "http", Host: m.name}, Token: m.Token("token"), Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", m.Path("state", "server.sock"))
		},
	}}
}

func (f *fleet) stream(name string) jetstream.Stream {
	conn, err := nats.Connect(f.nats.URL(), nats.UserInfo(natstest.User, natstest.Password))
	require.NoError(f.t, err)
	f.t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	require.NoError(f.t, err)
	stream, err := js.Stream(f.t.Context(), name)
	require.NoError(f.t, err)
	return stream
}

// history reads the log as NATS has it.
func (f *fleet) history() (history []events.Event) {
	log := f.stream(bus.LogStream)
	for sequence := range log.CachedInfo().State.LastSeq {
		message, err := log.GetMsg(f.t.Context(), sequence+1)
		require.NoError(f.t, err)
		var event events.Event
		require.NoError(f.t, json.Unmarshal(message.Data, &event))
		history = append(history, event)
	}
	return history
}

// holder returns the mover that last claimed a task.
func (f *fleet) holder(task events.TaskID) (holder *member) {
	for _, event := range f.history() {
		if assigned, is := event.Payload.(events.Assigned); is && assigned.ID == task {
			for _, m := range f.members {
				if m.name == string(assigned.Worker.Host) {
					holder = m
				}
			}
		}
	}
	require.NotNil(f.t, holder)
	return holder
}
