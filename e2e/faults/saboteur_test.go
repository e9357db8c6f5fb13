package faults

import (
	"math/rand/v2"
	"slices"
	"syscall"
	"time"

	"github.com/synvault/synvault/e2e/natstest"
	"github.com/synvault/synvault/e2e/s3test"
)

// fault is one way to harm one victim for a while.
type fault struct {
	victim, how string
	begin, end  func()
}

// victim is a process that can be harmed.
type victim struct {
	name        string
	kill, start func()
	signal      func(syscall.Signal)
	link        *natstest.Link
}

func (m *member) victim() victim {
	return victim{m.name, func() { m.process.Kill() }, m.start, func(signal syscall.Signal) { m.process.Signal(signal) }, &m.link}
}

func serverVictim(s *natstest.Server) victim {
	return victim{s.Name, s.Kill, s.Start, s.Signal, &s.Routes}
}

// faults returns one of each kind, each against a victim drawn from the group.
func faults(random *rand.Rand, group []victim) []fault {
	draw := func() victim { return group[random.IntN(len(group))] }
	killed, paused, cut, lossy := draw(), draw(), draw(), random.IntN(2) == 0
	return []fault{
		{killed.name, "killed", killed.kill, killed.start},
		{paused.name, "paused", func() { paused.signal(syscall.SIGSTOP) }, func() { paused.signal(syscall.SIGCONT) }},
		{cut.name, "cut off", cut.link.Cut, func() {
			if lossy {
				cut.link.Reset()
			}
			cut.link.Mend()
		}},
	}
}

func outage(s3 *s3test.Server) fault {
	return fault{"s3", "unreachable", func() { s3.Inject(s3test.Drop) }, s3.Mend}
}

// saboteur commits one fault after another, at moments that its seed decides.
type saboteur struct {
	random *rand.Rand
	// deal returns a round of faults, which are then shuffled.
	deal func(*rand.Rand) []fault
	// After a fault, up to this many backups must complete before the next. So the
	// fleet has to recover from each, however slow the machine.
	respite int64

	deck    []fault
	current *fault
	due     time.Time
	awaited int64
	rounds  int
	count   int
}

// Faults last both longer and shorter than it takes to be given up for dead.
const (
	longestFault = silence * 7 / 4
	longestCalm  = time.Second
)

// act does what is due, now that so many backups have completed.
func (s *saboteur) act(completed int64, logf func(string, ...any)) {
	switch {
	case time.Now().Before(s.due):
		return
	case s.current != nil:
		s.relent()
		s.awaited = completed + 1 + s.random.Int64N(s.respite)
		return
	case completed < s.awaited:
		return
	case s.awaited > 0:
		s.awaited, s.due = 0, time.Now().Add(s.upTo(longestCalm))
		return
	}
	if len(s.deck) == 0 {
		s.deck = s.deal(s.random)
		s.random.Shuffle(len(s.deck), func(i, j int) { s.deck[i], s.deck[j] = s.deck[j], s.deck[i] })
	}
	s.current, s.deck = new(s.deck[0]), slices.Delete(s.deck, 0, 1)
	length := s.upTo(longestFault)
	logf("%s %s %s for %s", time.Now().Format("15:04:05.000"), s.current.victim, s.current.how, length.Round(time.Millisecond))
	s.current.begin()
	s.due = time.Now().Add(length)
}

// relent ends the present fault, if there is one.
func (s *saboteur) relent() {
	if s.current == nil {
		return
	}
	s.current.end()
	if s.current, s.count = nil, s.count+1; len(s.deck) == 0 {
		s.rounds++
	}
}

func (s *saboteur) harming(name string) bool { return s.current != nil && s.current.victim == name }

func (s *saboteur) upTo(limit time.Duration) time.Duration {
	return time.Duration(s.random.Int64N(int64(limit)))
}
