// Package wire frames the protobuf messages of rqlite's node-to-node port, and
// names the few fields that backup and restore use.
package wire

import (
	"encoding/binary"
	"fmt"
	"io"

	"google.golang.org/protobuf/encoding/protowire"
)

// Field is the number of a field in a message.
type Field = protowire.Number

// The fields, by message.
const (
	CommandType, CommandQuery, CommandLogin, CommandBackup, CommandLoad Field = 1, 3, 4, 5, 6

	LoginUser, LoginPassword       Field = 1, 2
	QueryRequest, QueryLevel       Field = 1, 3
	RequestStatement, StatementSQL Field = 2, 1
	BackupFormat, BackupFromLeader Field = 1, 2
	LoadImage                      Field = 1

	ReplyError, ReplyRows Field = 1, 2
	RowsRow, RowsError    Field = 3, 4
	RowValue, ValueText   Field = 1, 5
	MetaCommitIndex       Field = 2
)

// The values of CommandType.
const (
	TypeMeta   = 1
	TypeQuery  = 3
	TypeLoad   = 5
	TypeBackup = 11
)

// FormatDelete is the BackupFormat of an online copy.
const FormatDelete = 3

// Message is an encoded message. The zero value has no fields.
type Message []byte

// WithNumber adds an integer, a boolean or an enum.
func (m Message) WithNumber(field Field, value uint64) Message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), value)
}

// With adds a string, bytes or a message.
func (m Message) With(field Field, value []byte) Message {
	return append(m.Opening(field, int64(len(value))), value...)
}

// Opening adds the start of a field whose bytes are sent after the message.
func (m Message) Opening(field Field, size int64) Message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.BytesType), uint64(size))
}

// All returns the values of a repeated field of strings or messages.
func (m Message) All(field Field) []Message {
	var values []Message
	for _, encoded := range m.find(field, protowire.BytesType) {
		value, _ := protowire.ConsumeBytes(encoded)
		values = append(values, value)
	}
	return values
}

// Get returns a string or a message, which is empty if absent.
func (m Message) Get(field Field) Message {
	if values := m.All(field); len(values) > 0 {
		return values[0]
	}
	return nil
}

// Number returns an integer, which is zero if absent.
func (m Message) Number(field Field) (value uint64) {
	for _, encoded := range m.find(field, protowire.VarintType) {
		value, _ = protowire.ConsumeVarint(encoded)
	}
	return value
}

func (m Message) find(field Field, kind protowire.Type) (values [][]byte) {
	for len(m) > 0 {
		foundField, foundKind, length := protowire.ConsumeField(m)
		if length < 0 {
			break
		}
		if foundField == field && foundKind == kind {
			values = append(values, m[protowire.SizeTag(field):length])
		}
		m = m[length:]
	}
	return values
}

// Frame returns the message behind its length, counting the bytes that follow it.
func (m Message) Frame(following int64) []byte {
	return append(binary.LittleEndian.AppendUint64(nil, uint64(int64(len(m))+following)), m...)
}

// Read reads one framed message of at most limit bytes.
func Read(r io.Reader, limit uint64) (Message, error) {
	var length uint64
	if err := binary.Read(r, binary.LittleEndian, &length); err != nil {
		return nil, err
	}
	if length > limit {
		return nil, fmt.Errorf("this is not rqlite's node-to-node protocol: a message claims %d bytes", length)
	}
	m := make(Message, length)
	_, err := io.ReadFull(r, m)
	return m, err
}
