package partitiontest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/internal/dbimage"
)

const (
	nodeCount = 3
	// Nobody is the leader while there is no quorum.
	Nobody = -1
)

var errClosed = errors.New("sql: database is closed")

// Fault is a way for a backup or a load to go wrong.
type Fault int

// The faults.
const (
	// LeaderDies breaks the connection half-way, and the next node takes over.
	LeaderDies Fault = iota + 1
	// EndsEarly ends a backup properly after half of the image.
	EndsEarly
	// FailsInsideOK answers a load with an error in the body of a 200.
	FailsInsideOK
	// DoesNothing answers a load with success, as rqlite does an empty body.
	DoesNothing
)

// StandIn is three nodes around one SQLite file that answer as rqlite 10 does,
// down to the load of a short image destroying the database.
type StandIn struct {
	path string
	api  [nodeCount]*httptest.Server
	raft [nodeCount]net.Listener

	mu     sync.Mutex
	db     dbimage.DB
	closed bool
	route  byte
	leader int
	dead   [nodeCount]bool
	faults []Fault
	// index counts writes. Strong reads take entries in the Raft log too.
	index, strongReads uint64
}

// NewStandIn starts an empty stand-in. The first node is a follower.
func NewStandIn(t testing.TB) *StandIn {
	s := &StandIn{route: 2, path: filepath.Join(t.TempDir(), "db.sqlite"), leader: 1}
	require.NoError(t, s.open())
	var serving sync.WaitGroup
	t.Cleanup(func() {
		serving.Wait()
		require.NoError(t, s.db.Close())
	})
	for node := range nodeCount {
		s.api[node] = httptest.NewServer(s.Handler(node))
		t.Cleanup(s.api[node].Close)
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, listener.Close()) })
		s.raft[node] = listener
		serving.Go(func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				serving.Go(func() { s.serveNodePort(node, conn) })
			}
		})
	}
	return s
}

// Addresses implements [Rqlite].
func (s *StandIn) Addresses(protocol config.Protocol) (nodes []config.Node) {
	for node := range nodeCount {
		if protocol == config.ProtocolNode {
			nodes = append(nodes, address("raft", s.raft[node].Addr().String()))
		} else {
			nodes = append(nodes, address("http", s.api[node].Listener.Addr().String()))
		}
	}
	return nodes
}

// KillLeader implements [Rqlite].
func (s *StandIn) KillLeader(testing.TB) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.killLeader()
}

func (s *StandIn) killLeader() {
	survivors := !slices.Contains(s.dead[:], true)
	s.dead[s.leader] = true
	if s.leader = (s.leader + 1) % nodeCount; !survivors {
		s.leader = Nobody
	}
}

// Elect makes a node, or [Nobody], the leader.
func (s *StandIn) Elect(node int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.leader = node
}

// Route sets the first byte that the node-to-node port expects.
func (s *StandIn) Route(route byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.route = route
}

// Inject makes the next backups or loads go wrong, one fault each.
func (s *StandIn) Inject(faults ...Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = faults
}

func (s *StandIn) nextFault() (fault Fault) {
	if len(s.faults) > 0 {
		fault, s.faults = s.faults[0], s.faults[1:]
	}
	if fault == LeaderDies {
		s.killLeader()
	}
	return fault
}

func (s *StandIn) open() (err error) {
	if s.db, err = dbimage.Connect(dbimage.URI(s.path, "rwc", "synchronous(off)")); err != nil {
		return err
	}
	_, err = s.db.ExecContext(context.Background(), "PRAGMA journal_mode = delete; BEGIN IMMEDIATE; COMMIT")
	s.closed = err != nil
	return err
}

func (s *StandIn) query(query string) ([]string, error) {
	if s.closed {
		return nil, errClosed
	}
	return s.db.Column(context.Background(), query)
}

func (s *StandIn) execute(script string) error {
	s.index++
	if s.closed {
		return errClosed
	}
	return transact(s.db, script)
}

func (s *StandIn) backup() (image []byte, fault Fault, err error) {
	if s.closed {
		return nil, 0, errors.New("backup database: " + errClosed.Error())
	}
	image, err = os.ReadFile(s.path)
	if fault = s.nextFault(); fault != 0 {
		image = image[:len(image)/2]
	}
	return image, fault, err
}

// load swaps the files first and looks at the new one afterwards.
func (s *StandIn) load(image []byte) error {
	s.index++
	if err := cmp.Or(s.db.Close(), os.WriteFile(s.path, image, 0o600), s.open()); err != nil {
		return errors.New("error swapping databases: open SQLite file failed: " + err.Error())
	}
	return nil
}

func isImage(body []byte) bool { return bytes.HasPrefix(body, []byte("SQLite format")) }
