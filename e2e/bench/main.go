// Command bench times synvault beside other tools and prints Markdown tables.
// Every figure is the median of one interleaved run of whole commands.
//
// A group of rows is a file of its own that adds itself to [groups].
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/dustin/go-humanize"
)

// groups holds what each name given to -groups runs.
var groups = map[string]func(context.Context, *rig) error{}

// size is a number of bytes that reads and prints as "2 GiB".
type size uint64

func (s size) String() string { return humanize.IBytes(uint64(s)) }

func (s *size) Set(text string) error {
	n, err := humanize.ParseBytes(text)
	*s = size(n)
	return err
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	all := strings.Join(slices.Sorted(maps.Keys(groups)), ",")
	r := &rig{size: 2 << 30, out: os.Stdout}
	names := flag.String("groups", all, "the groups of rows to run")
	parent := flag.String("dir", "/var/tmp", "a folder on the disk to measure")
	binary := flag.String("synvault", "bin/synvault", "the program to measure")
	flag.Var(&r.size, "size", "the size of the input; S3 and real disks take half of it, and memory a tenth and ten times it")
	flag.IntVar(&r.rounds, "rounds", 3, "how many times each command is timed")
	state := flag.String("read-log", "", "only read the log in this state directory, as the rival of a rebuild does")
	flag.Parse()
	if *state != "" {
		return readLog(context.Background(), *state)
	}

	chosen := strings.Split(*names, ",")
	for _, name := range chosen {
		if groups[name] == nil {
			return fmt.Errorf("there is no group %q: choose from %s", name, all)
		}
	}
	if r.rounds < 1 || r.size < 1<<20 {
		return errors.New("-rounds must be at least 1 and -size at least 1MiB")
	}
	if r.synvault, err = filepath.Abs(*binary); err != nil {
		return err
	}
	if *parent, err = filepath.Abs(*parent); err != nil {
		return err
	}
	if r.dir, err = os.MkdirTemp(*parent, "synvault-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(r.dir)) }()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	for _, name := range chosen {
		if err := groups[name](ctx, r); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}
