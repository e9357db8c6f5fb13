package node

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/seal"
	"github.com/synvault/synvault/pkg/events"
)

// Dir is a state directory. docs/architecture.md lists what it holds.
type Dir string

// Path returns that of something in the directory.
func (d Dir) Path(name string) string { return filepath.Join(string(d), name) }

// read returns the line in one of the directory's small files.
func (d Dir) read(name string) (string, error) {
	text, err := os.ReadFile(d.Path(name))
	return strings.TrimSpace(string(text)), err
}

// keep returns the line in a file, which fresh supplies the first time.
func (d Dir) keep(name string, fresh func() (string, error)) (string, error) {
	line, err := d.read(name)
	if line != "" || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return line, err
	}
	if line, err = fresh(); err == nil {
		err = os.MkdirAll(filepath.Dir(d.Path(name)), 0o700)
	}
	if err == nil {
		err = renameio.WriteFile(d.Path(name), []byte(line+"\n"), 0o600, renameio.WithTempDir(string(d)))
	}
	if err != nil {
		return "", fmt.Errorf("create %s: %w", d.Path(name), err)
	}
	return line, nil
}

func randomText() (string, error) { return rand.Text(), nil }

const tokenFile = "token"

func (d Dir) tokens() (tokens api.Tokens, err error) {
	if tokens.Full, err = d.keep(tokenFile, randomText); err == nil {
		tokens.ReadOnly, err = d.keep("token-read-only", randomText)
	}
	return tokens, err
}

var notInHostNames = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// host returns the name that the machine had when the directory was made, so
// that jobs outlive a change of host name.
func (d Dir) host() (events.Host, error) {
	name, err := d.keep("host", func() (string, error) {
		name, err := os.Hostname()
		name, _, _ = strings.Cut(name, ".")
		if name = notInHostNames.ReplaceAllString(name, "-"); !events.Host(name).Valid() {
			name = "local"
		}
		return name, err
	})
	if err == nil && !events.Host(name).Valid() {
		err = fmt.Errorf("%s does not hold a host name", d.Path("host"))
	}
	return events.Host(name), err
}

// moverKey returns the key that repositories' credentials are sealed to.
func (d Dir) moverKey() (seal.Key, error) {
	const file = "keys/mover.key"
	secret, err := d.keep(file, func() (string, error) {
		key, err := seal.NewKey()
		if err != nil {
			return "", err
		}
		return key.Secret(), nil
	})
	if err != nil {
		return seal.Key{}, err
	}
	key, err := seal.ParseKey(secret)
	if err != nil {
		return key, fmt.Errorf("%s: %w", d.Path(file), err)
	}
	return key, nil
}
