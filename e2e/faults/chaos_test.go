package faults

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/pkg/events"
)

var (
	backups = flag.Int("backups", 20, "how many backups must complete under faults")
	seed    = flag.Uint64("seed", 0, "the seed of the faults and the contents; 0 draws one")
)

const (
	silence       = 4 * time.Second
	chaosSettings = `[limits]
silence = "4s"
stall = "30s"
[scheduler]
boot_grace_secs = 0
retry_delay_secs = 1
verify_after_secs = 1`
)

// chaos is a fleet at work.
type chaos struct {
	*fleet
	seed      uint64
	directory string
	roles     map[string][]*member
	clients   []*api.Client
	users     []*user
	completed atomic.Int64
}

// user changes one job's source, backs it up and reads it back, over and over.
type user struct {
	job, file string
	random    *rand.Rand
	// written is all that the source has held, and read what known runs found.
	written []content
	read    map[events.TaskID]content
	// promised are the runs that a catalog reported complete.
	promised []events.TaskID
}

func TestFleetUnderFaults(t *testing.T) {
	c := newChaos(t)
	working, stop := context.WithCancel(t.Context())
	var users sync.WaitGroup
	defer users.Wait()
	defer stop()
	for _, u := range c.users {
		users.Go(func() {
			for working.Err() == nil {
				c.work(working, u)
			}
		})
	}
	c.sabotage()
	stop()
	users.Wait()

	c.recover()
	c.checkPoints()
	c.checkHistory()
}

func newChaos(t *testing.T) *chaos {
	c := &chaos{fleet: newFleet(t, 3, chaosSettings), seed: *seed, directory: t.TempDir(), roles: map[string][]*member{}}
	if c.seed == 0 {
		c.seed = uint64(rand.Uint32())
	}
	t.Logf("run again with -seed %d", c.seed)
	for _, service := range []string{"catalog", "catalog", "mover", "mover", "mover", "scheduler", "scheduler"} {
		c.roles[service] = append(c.roles[service], c.add(fmt.Sprint(service, len(c.roles[service])+1), service))
	}
	c.start()
	admin := c.roles["catalog"][0]
	for _, name := range []string{"host1", "host2", "host3"} {
		host := c.addHost(admin, name)
		host.Source("s3", "exec cat s3")
		host.Source("disk", "exec cat disk")
		c.roles["host"] = append(c.roles["host"], host)
	}
	c.start()

	c.clients = []*api.Client{admin.client(), c.roles["catalog"][1].client()}
	admin.Run("repo", "add", "s3", c.s3.Location(c.bucket))
	admin.Run("repo", "add", "disk", c.directory, "--host", "mover1")
	for _, host := range c.roles["host"] {
		for _, repository := range []string{"s3", "disk"} {
			u := &user{
				job: host.name + "-" + repository, file: host.Path(repository),
				random: rand.New(rand.NewPCG(c.seed, uint64(len(c.users)))), read: map[events.TaskID]content{},
			}
			u.change(t)
			admin.Run("job", "add", u.job, "cmd:"+repository+"@"+host.name, "--repo", repository, "--cron", "* * * * *")
			c.users = append(c.users, u)
		}
	}
	call(t, c.clients[0], api.UpdateJob, app.UpdateJobInput{ID: "host1-disk", Body: app.JobSettings{Copy: &app.Copy{RepositoryID: "s3"}}})
	return c
}

// change gives the source new content: mostly small, at times of three segments.
func (u *user) change(t testing.TB) content {
	next := content{seed: u.random.Uint64(), size: 8 + u.random.IntN([]int{1 << 10, 1 << 20, 3 * harness.Segment}[u.random.IntN(3)])}
	u.written = append(u.written, next)
	assert.NoError(t, next.write(u.file))
	return next
}

// work makes one try at a backup and a restore. Any call may fail, but none may lie.
func (c *chaos) work(ctx context.Context, u *user) {
	ask := func(request func(context.Context, *api.Client) error) bool {
		ctx, cancel := context.WithTimeout(ctx, silence)
		defer cancel()
		// Neither catalog is asked more than a few times a second.
		select {
		case <-time.After(200 * time.Millisecond):
		case <-ctx.Done():
		}
		return request(ctx, c.clients[rand.IntN(len(c.clients))]) == nil
	}
	var run app.Task
	source := u.change(c.t)
	if !ask(func(ctx context.Context, client *api.Client) (err error) {
		run, err = api.RunJob.Call(ctx, client, app.RunJobInput{ID: u.job})
		return err
	}) {
		return
	}
	u.read[run.ID] = source
	for run.State.Active() && ctx.Err() == nil {
		ask(func(ctx context.Context, client *api.Client) error {
			latest, err := api.GetTask.Call(ctx, client, app.TaskQuery{ID: string(run.ID), WaitMillis: 1000})
			if err == nil {
				run = latest
			}
			return err
		})
	}
	if run.State != events.Completed {
		return
	}
	u.promised = append(u.promised, run.ID)
	c.completed.Add(1)
	if u.random.IntN(4) == 0 {
		c.readBack(ctx, run.ID, source)
	}
}

// readBack tries a restore, and does not wait long for a catalog that is harmed.
func (c *chaos) readBack(ctx context.Context, point events.TaskID, source content) {
	ctx, cancel := context.WithTimeout(ctx, 2*silence)
	defer cancel()
	if data, err := download(ctx, c.clients[rand.IntN(len(c.clients))], point, ""); err == nil {
		assert.True(c.t, source.is(data), "point %s gave other bytes", point)
	}
}

// sabotage returns once enough backups have completed, and every kind of process
// has met every kind of fault.
func (c *chaos) sabotage() {
	group := func(role string) (victims []victim) {
		for _, m := range c.roles[role] {
			victims = append(victims, m.victim())
		}
		return victims
	}
	var servers []victim
	for _, server := range c.nats.Servers {
		servers = append(servers, serverVictim(server))
	}
	against := func(group []victim, respite int64) *saboteur {
		return &saboteur{respite: respite, deal: func(r *rand.Rand) []fault { return faults(r, group) }}
	}
	saboteurs := []*saboteur{
		against(servers, 16), against(group("catalog"), 10), against(group("scheduler"), 10), against(group("mover"), 5), against(group("host"), 5),
		{respite: 40, deal: func(*rand.Rand) []fault { return []fault{outage(c.s3)} }},
	}
	for i, s := range saboteurs {
		s.random = rand.New(rand.NewPCG(c.seed, uint64(100+i)))
		s.awaited = 1 + s.random.Int64N(int64(len(c.users)))
	}

	seen, seenAt := int64(0), time.Now()
	for seen < int64(*backups) || slices.ContainsFunc(saboteurs, func(s *saboteur) bool { return s.rounds == 0 }) {
		time.Sleep(10 * time.Millisecond)
		for _, s := range saboteurs {
			s.act(seen, c.t.Logf)
		}
		c.restart(func(m *member) bool {
			return !slices.ContainsFunc(saboteurs, func(s *saboteur) bool { return s.harming(m.name) })
		})
		if completed := c.completed.Load(); completed > seen {
			seen, seenAt = completed, time.Now()
		}
		require.Less(c.t, time.Since(seenAt), harness.Patience, "backups have stopped completing")
	}
	count := 0
	for _, s := range saboteurs {
		s.relent()
		count += s.count
	}
	c.t.Logf("%d backups completed under %d faults", seen, count)
}

// restart does what systemd would for a process that could not reach NATS as it
// started. None may end once it is up.
func (c *chaos) restart(may func(*member) bool) {
	for _, m := range c.members {
		if m.process.Exited() && may(m) {
			require.Empty(c.t, m.process.Stdout(), "%s ended by itself", m.name)
			m.start()
		}
	}
}

// recover waits for the fleet to be whole and idle, and has each job back up once more.
func (c *chaos) recover() {
	c.nats.AwaitReady()
	harness.Wait(c.t, "every process to be up", func() bool {
		c.restart(func(*member) bool { return true })
		return !slices.ContainsFunc(c.members, func(m *member) bool { return !m.up() })
	})
	for _, scheduler := range c.roles["scheduler"] {
		scheduler.process.Kill()
	}
	awaitIdle(c.t, c.clients[0])
	require.Empty(c.t, harness.Files(c.t, c.staging))
	for _, u := range c.users {
		source := u.change(c.t)
		id := backUp(c.t, c.clients[1], u.job)
		u.read[id], u.promised = source, append(u.promised, id)
	}
	awaitIdle(c.t, c.clients[0])
}
