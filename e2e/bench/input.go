package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// random returns a file of bytes that neither compress nor repeat.
func (r *rig) random(n size) (string, error) {
	return r.input("random", n, rand.NewChaCha8([32]byte{}))
}

// compressible returns a file like a database dump, in which no line repeats.
func (r *rig) compressible(n size) (string, error) {
	random := rand.New(rand.NewPCG(1, 2))
	return r.input("dump", n, &dump{random: random, customers: rand.NewZipf(random, 1.1, 1, 1e6)})
}

func (r *rig) input(kind string, n size, content io.Reader) (string, error) {
	path := filepath.Join(r.dir, fmt.Sprintf("%s-%d", kind, uint64(n)))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return path, nil
	} else if err != nil {
		return "", err
	}
	_, err = bufio.NewReaderSize(io.LimitReader(content, int64(n)), 1<<20).WriteTo(file)
	return path, errors.Join(err, file.Close())
}

// dump reads as an endless table of orders.
type dump struct {
	random    *rand.Rand
	customers *rand.Zipf
	row       int
	pending   bytes.Buffer
}

func (d *dump) Read(p []byte) (int, error) {
	states := []string{"placed", "paid", "packed", "shipped", "delivered", "returned"}
	for d.pending.Len() < len(p) {
		d.row++
		fmt.Fprintf(&d.pending, "INSERT INTO orders VALUES (%d, %d, 'customer-%d@example.com', '%s', %d.%02d, '%08x');\n",
			d.row, 1_700_000_000+d.row/3, d.customers.Uint64(), states[d.random.IntN(len(states))],
			d.random.IntN(500), d.random.IntN(100), d.random.Uint32())
	}
	return d.pending.Read(p)
}
