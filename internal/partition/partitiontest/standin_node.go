package partitiontest

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"net"

	"github.com/synvault/synvault/internal/partition/wire"
)

func (s *StandIn) serveNodePort(node int, conn net.Conn) {
	defer conn.Close()
	var route [1]byte
	if _, err := io.ReadFull(conn, route[:]); err != nil {
		return
	}
	for open := true; open; {
		command, err := wire.Read(conn, 1<<30)
		if err != nil {
			return
		}
		var reply []byte
		reply, open = s.obey(node, route[0], command)
		if _, err := conn.Write(reply); err != nil {
			return
		}
	}
}

// obey returns the bytes that answer a command, and whether the connection stays open.
func (s *StandIn) obey(node int, route byte, command wire.Message) ([]byte, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	login, kind := command.Get(wire.CommandLogin), command.Number(wire.CommandType)
	switch {
	case s.dead[node] || route != s.route:
		return nil, false
	case kind == wire.TypeMeta:
		return wire.Message{}.WithNumber(wire.MetaCommitIndex, s.index+s.strongReads).Frame(0), true
	case string(login.Get(wire.LoginUser)) != User || string(login.Get(wire.LoginPassword)) != Password:
		return outcome(errors.New("unauthorized")), true
	case kind == wire.TypeBackup:
		return s.streamBackup(node)
	case s.leader != node:
		return outcome(errors.New("not leader")), true
	case kind == wire.TypeQuery:
		return s.answerQuery(command.Get(wire.CommandQuery)), true
	}
	switch s.nextFault() {
	case LeaderDies:
		return nil, false
	case DoesNothing:
		return outcome(nil), true
	case FailsInsideOK:
		return outcome(errors.New("remote node failed to load: disk I/O error")), true
	default:
		return outcome(s.load(command.Get(wire.CommandLoad).Get(wire.LoadImage))), true
	}
}

func (s *StandIn) answerQuery(request wire.Message) []byte {
	const strong = 2
	if request.Number(wire.QueryLevel) == strong {
		s.strongReads++
	}
	values, err := s.query(string(request.Get(wire.QueryRequest).Get(wire.RequestStatement).Get(wire.StatementSQL)))
	if errors.Is(err, errClosed) {
		return outcome(err)
	}
	var rows wire.Message
	if err != nil {
		rows = rows.With(wire.RowsError, []byte(err.Error()))
	}
	for _, value := range values {
		rows = rows.With(wire.RowsRow, wire.Message{}.With(wire.RowValue, wire.Message{}.With(wire.ValueText, []byte(value))))
	}
	return wire.Message{}.With(wire.ReplyRows, rows).Frame(0)
}

// streamBackup says yes before it tries, and hangs up if it then cannot.
func (s *StandIn) streamBackup(node int) ([]byte, bool) {
	reply := bytes.NewBuffer(outcome(nil))
	if s.leader != node {
		return reply.Bytes(), false
	}
	image, fault, err := s.backup()
	if err != nil {
		return reply.Bytes(), false
	}
	zip, _ := gzip.NewWriterLevel(reply, gzip.NoCompression) // the level is valid
	_, _ = zip.Write(image)                                  // and a buffer does not fail
	if fault == LeaderDies {
		return reply.Bytes(), false
	}
	_ = zip.Close()
	return reply.Bytes(), true
}

func outcome(err error) []byte {
	if err == nil {
		return wire.Message{}.Frame(0)
	}
	return wire.Message{}.With(wire.ReplyError, []byte(err.Error())).Frame(0)
}
