package faults

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"os"
)

// content stands for bytes that can be made again to compare with.
type content struct {
	seed uint64
	size int
}

func (c content) bytes() []byte {
	var seed [32]byte
	binary.BigEndian.PutUint64(seed[:], c.seed)
	data := make([]byte, c.size)
	_, _ = rand.NewChaCha8(seed).Read(data) // it cannot fail
	return data
}

func (c content) is(data []byte) bool { return len(data) == c.size && bytes.Equal(data, c.bytes()) }

// write replaces a file at one stroke, since a backup may be reading it.
func (c content) write(path string) error {
	if err := os.WriteFile(path+".new", c.bytes(), 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
