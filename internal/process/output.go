package process

import (
	"io"
	"os"
	"strings"
	"sync"
)

// output is a running program's stdout.
type output struct {
	pipe *os.File
	wait func() error
	kill func()
}

func newOutput(pipe *os.File, wait func() error, kill func()) *output {
	return &output{pipe: pipe, wait: sync.OnceValue(wait), kill: kill}
}

func (o *output) Read(p []byte) (int, error) {
	n, err := o.pipe.Read(p)
	if err == io.EOF {
		if failure := o.wait(); failure != nil {
			return n, failure
		}
	}
	return n, err
}

func (o *output) Close() error {
	o.kill()
	_ = o.wait() // Read has reported how the program ended, if that mattered
	return o.pipe.Close()
}

const tailBytes = 4 << 10

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-tailBytes):]
	return len(p), nil
}

func (t *tail) String() string {
	return strings.TrimSpace(strings.ToValidUTF8(string(*t), "?"))
}
