package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/synvault/synvault/pkg/events"
)

const maxFileBytes = 1 << 20

// Load reads the file at path over the defaults.
func Load(path string) (Config, error) {
	config, err := load(path)
	if err != nil {
		return Config{}, events.Errorf(events.CodeInvalid, "config file %s: %w", path, err)
	}
	return config, nil
}

func load(path string) (Config, error) {
	file, err := os.Open(path)
	if err != nil {
		return Config{}, errors.Unwrap(err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if err != nil {
		return Config{}, err
	}
	if len(text) > maxFileBytes {
		return Config{}, errors.New("it is larger than 1 MiB")
	}

	// TOML keeps a carriage return inside a string of several lines, and a shell chokes on it.
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	config := Default()
	if err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&config); err != nil {
		return Config{}, locate(err)
	}
	return config, config.validate()
}

// locate names the line of a decoding error without quoting it, since it may
// hold a password.
func locate(err error) error {
	if strict, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		var unknown []error
		for _, missing := range strict.Errors {
			line, _ := missing.Position()
			unknown = append(unknown, fmt.Errorf("line %d: unknown key %q", line, strings.Join(missing.Key(), ".")))
		}
		return errors.Join(unknown...)
	}
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		return fmt.Errorf("line %d: %s", line, strings.TrimPrefix(syntax.Error(), "toml: "))
	}
	return err
}
