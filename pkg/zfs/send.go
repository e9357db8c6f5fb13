package zfs

import (
	"context"
	"io"
)

// SendFlags are the options of a zfs send. They must not change within a chain.
type SendFlags string

// The two ways in which synvault sends.
const (
	// Compressed keeps blocks as large and as compressed as they are on disk.
	Compressed SendFlags = "-Lc"
	// Raw keeps them encrypted as well, and needs no key.
	Raw SendFlags = "-w"
)

// Held is a set of snapshots that [Client.Hold] has held, and so may be sent.
type Held struct {
	client *Client
	grant  grant
}

// Send describes one stream.
type Send struct {
	Snapshot string
	// Base is the snapshot or bookmark that an incremental stream starts from.
	Base  string
	Flags SendFlags
}

// Send starts a stream. The reader returns [io.EOF] only if zfs exited with
// status 0 and the stream closed with its END record.
func (h *Held) Send(ctx context.Context, send Send) (io.ReadCloser, error) {
	argv := []string{"zfs", "send", string(send.Flags)}
	if send.Base != "" {
		argv = append(argv, "-i", send.Base)
	}
	output, err := h.client.start(ctx, h.grant, nil, append(argv, send.Snapshot))
	if err != nil {
		return nil, err
	}
	return &wholeStream{ReadCloser: output, name: send.Snapshot}, nil
}
