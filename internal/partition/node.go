package partition

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/url"
	"strconv"

	"github.com/klauspost/compress/gzip"

	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/internal/partition/wire"
)

// nodePort is the protocol that rqlite's nodes speak among themselves. A
// follower never forwards on it, and does not say who leads.
type nodePort struct {
	partition int
}

// route returns the first byte of a connection, which picks the service.
func (n nodePort) route(node *url.URL) byte {
	if node.Scheme == config.SchemeZenBPM {
		return byte(10 + 2*n.partition)
	}
	return 2
}

func (n nodePort) query(ctx context.Context, node *url.URL, level consistency, query string) ([]string, error) {
	statement := wire.Message{}.With(wire.StatementSQL, []byte(query))
	request := wire.Message{}.With(wire.QueryRequest, wire.Message{}.With(wire.RequestStatement, statement))
	request = request.WithNumber(wire.QueryLevel, uint64(level))
	answer, err := n.ask(ctx, node, command(node, wire.TypeQuery).With(wire.CommandQuery, request), nil)
	if err != nil {
		return nil, err
	}
	rows := answer.Get(wire.ReplyRows)
	if err := cmp.Or(complaint(answer), reported(string(rows.Get(wire.RowsError)))); err != nil {
		return nil, err
	}
	if rows == nil {
		return nil, failure("no result for a query")
	}
	var values []string
	for _, row := range rows.All(wire.RowsRow) {
		values = append(values, string(row.Get(wire.RowValue).Get(wire.ValueText)))
	}
	return values, nil
}

// backup inflates what it gets: on this port the leader always compresses.
func (n nodePort) backup(ctx context.Context, node *url.URL) (io.ReadCloser, error) {
	request := wire.Message{}.WithNumber(wire.BackupFormat, wire.FormatDelete).WithNumber(wire.BackupFromLeader, 1)
	answer, rest, err := n.exchange(ctx, node, command(node, wire.TypeBackup).With(wire.CommandBackup, request), nil)
	if err != nil {
		return nil, err
	}
	if err := complaint(answer); err != nil {
		rest.close()
		return nil, err
	}
	image, err := gzip.NewReader(bufio.NewReaderSize(rest, 1<<16))
	if err != nil {
		// A node that cannot make the copy hangs up without a word. A query says why.
		rest.close()
		_, cause := n.query(ctx, node, weak, "SELECT name FROM sqlite_master LIMIT 1")
		return nil, cmp.Or(cause, fmt.Errorf("the node sent no backup: %w", err))
	}
	image.Multistream(false) // the connection stays open after the image
	return readCloser{image, rest.close}, nil
}

func (n nodePort) load(ctx context.Context, node *url.URL, image *io.SectionReader) error {
	request := wire.Message{}.Opening(wire.LoadImage, image.Size())
	start := append(command(node, wire.TypeLoad).Opening(wire.CommandLoad, int64(len(request))+image.Size()), request...)
	answer, err := n.ask(ctx, node, start, image)
	return cmp.Or(err, complaint(answer))
}

// index returns the Raft commit index, which elections and strong reads move
// too. The port tells nothing finer.
func (n nodePort) index(ctx context.Context, node *url.URL) (string, error) {
	answer, err := n.ask(ctx, node, command(node, wire.TypeMeta), nil)
	return strconv.FormatUint(answer.Number(wire.MetaCommitIndex), 10), err
}

func (n nodePort) ask(ctx context.Context, node *url.URL, command wire.Message, tail *io.SectionReader) (wire.Message, error) {
	answer, rest, err := n.exchange(ctx, node, command, tail)
	if err != nil {
		return nil, err
	}
	return answer, rest.Close()
}

// exchange sends a command whose last bytes are tail, if there is one, and
// returns the answer and whatever follows that.
func (n nodePort) exchange(ctx context.Context, node *url.URL, command wire.Message, tail *io.SectionReader) (wire.Message, *readCloser, error) {
	conn, err := dialer.DialContext(ctx, "tcp", node.Host)
	if err != nil {
		return nil, nil, err
	}
	ctx, hangUp := context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { _ = conn.Close() }) // nothing is left to flush
	if tail == nil {
		tail = io.NewSectionReader(nil, 0, 0)
	}
	start := append([]byte{n.route(node)}, command.Frame(tail.Size())...)
	var answer wire.Message
	if _, err = io.Copy(conn, io.MultiReader(bytes.NewReader(start), tail)); err == nil {
		answer, err = wire.Read(conn, maxReplyBytes)
	}
	if err != nil {
		defer hangUp()
		return nil, nil, cmp.Or(context.Cause(ctx), err)
	}
	return answer, &readCloser{conn, hangUp}, nil
}

func command(node *url.URL, kind uint64) wire.Message {
	password, _ := node.User.Password()
	login := wire.Message{}.With(wire.LoginUser, []byte(node.User.Username())).With(wire.LoginPassword, []byte(password))
	return wire.Message{}.WithNumber(wire.CommandType, kind).With(wire.CommandLogin, login)
}

func complaint(answer wire.Message) error { return reported(string(answer.Get(wire.ReplyError))) }

type readCloser struct {
	io.Reader
	close func()
}

func (r readCloser) Close() error {
	r.close()
	return nil
}
