package main

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/synvault/synvault/internal/export/sample"
	"github.com/synvault/synvault/internal/export/streamtest"
	"github.com/synvault/synvault/internal/objectstore/directory"
	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/sendstream"
)

// zvolBlock is the default volblocksize, and poolSector the usual unit of a pool.
const zvolBlock, poolSector = 16 << 10, 4 << 10

// zvolKind is a disk's contents, and how ZFS would store them.
type zvolKind struct {
	name        string
	content     func(size) (string, error)
	compression sendstream.Compression
	// compress returns a block's payload, before its padding.
	compress func(block []byte) []byte
}

func init() {
	groups["export"] = func(ctx context.Context, r *rig) error {
		encoder, err := zstd.NewWriter(nil, zstd.WithEncoderCRC(false))
		if err != nil {
			return err
		}
		for _, kind := range []zvolKind{
			{name: "random data", content: r.random},
			{name: "text in lz4 blocks", content: r.compressible, compression: sendstream.LZ4, compress: func(block []byte) []byte {
				payload := make([]byte, 4+lz4.CompressBlockBound(len(block)))
				n, _ := lz4.CompressBlock(block, payload[4:], nil) // there is room for the worst case
				binary.BigEndian.PutUint32(payload, uint32(n))
				return payload[:4+n]
			}},
			{name: "text in zstd blocks", content: r.compressible, compression: sendstream.Zstd, compress: func(block []byte) []byte {
				// The frame's magic number stands where ZFS has its version.
				payload := encoder.EncodeAll(block, make([]byte, 4, len(block)))
				binary.BigEndian.PutUint32(payload, uint32(len(payload)-8))
				return payload
			}},
		} {
			if err := exportZvol(ctx, r, kind); err != nil {
				return err
			}
		}
		return nil
	}
}

func exportZvol(ctx context.Context, r *rig, kind zvolKind) error {
	input, err := kind.content(r.size / zvolBlock * zvolBlock)
	if err != nil {
		return err
	}
	stream, sent := io.Pipe()
	defer stream.Close()
	go func() { sent.CloseWithError(kind.send(sent, input)) }()
	return raceExport(ctx, r, fmt.Sprintf("%s of %s", r.size, kind.name), input, stream)
}

// raceExport compares an export with writing the same stored bytes to a file.
// The stream is that of a zvol which holds input.
func raceExport(ctx context.Context, r *rig, what, input string, stream io.Reader) (err error) {
	defer func() { err = errors.Join(err, os.RemoveAll(input+".repo")) }()
	if err := storeZvol(ctx, stream, input+".repo"); err != nil {
		return err
	}
	const adopt = `cp -rl "$INPUT.repo" repo; "$SYNVAULT" repo add found "$REPO" --existing`
	return r.run(ctx, race{
		title: "Export of " + what,
		input: input,
		ours: entrant{setUp: adopt, before: warm, after: `cmp out "$INPUT"; rm out`}.through(ways{
			command: `"$SYNVAULT" export web --output out`,
			api:     `call /v1/backup/download/disk --json '{"restore_point_id": "web"}' -o out; sync out`,
			console: `call /points/web/download -X POST -o out; sync out`,
		}),
		goals: []goal{{speed: 0.5, memory: memoryGoal, rivals: []entrant{
			{name: "restore --output", setUp: adopt, before: warm, timed: `"$SYNVAULT" restore web --output out`, after: "rm out"},
		}}},
	})
}

// storeZvol makes a repository with one point.
func storeZvol(ctx context.Context, stream io.Reader, dir string) error {
	if err := directory.MakeRoot(dir); err != nil {
		return err
	}
	repository, err := sample.New(ctx, directory.New(dir), events.Encoding{}, nil)
	if err != nil {
		return err
	}
	_, err = repository.Add(ctx, map[string]io.Reader{"tank/web": stream})
	return err
}

func (k zvolKind) send(w io.Writer, input string) error {
	file, err := os.Open(input)
	if err != nil {
		return err
	}
	defer file.Close()
	out, block := bufio.NewWriterSize(w, 1<<20), make([]byte, zvolBlock)
	stream := streamtest.Begin(out, streamtest.Options{GUID: 1})
	for offset := int64(0); ; offset += zvolBlock {
		switch _, err := io.ReadFull(file, block); {
		case errors.Is(err, io.EOF):
			stream.Resize(offset)
			return errors.Join(stream.End(), out.Flush())
		case err != nil:
			return err
		case k.compress == nil:
			stream.Write(offset, block)
		default:
			payload := k.compress(block)
			payload = append(payload, make([]byte, -len(payload)&(poolSector-1))...)
			stream.WriteCompressed(offset, zvolBlock, uint8(k.compression), payload)
		}
	}
}
