package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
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
		return Config{}, locate(err, text)
	}
	return config, config.validate()
}

// locate names the line of a decoding error without quoting it, since it may
// hold a password.
func locate(err error, text []byte) error {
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
		lines := append(strings.Split(string(text), "\n"), "")
		return fmt.Errorf("line %d: %s", line, reword(strings.TrimPrefix(syntax.Error(), "toml: "), lines[line-1]))
	}
	return err
}

var (
	wrongType = regexp.MustCompile(`^cannot decode TOML (.+) into .* of type (\S+)$`)
	wanted    = map[string]string{
		"string": "text in quotes", "int": "a whole number, with no quotes", "bool": "true or false, with no quotes",
		"[]string": `a list such as ["a", "b"]`, "[][]string": `a list of lists such as [["a"], ["b"]]`,
	}
)

// reword puts a complaint about a line in terms of the file rather than of Go.
func reword(complaint, line string) string {
	switch match := wrongType.FindStringSubmatch(complaint); {
	case match != nil && wanted[match[2]] != "":
		return "the value must be " + wanted[match[2]]
	case match != nil:
		return "this key takes no " + match[1]
	case strings.ContainsAny(line, "“”„‘’"):
		return `it has curly quotes; use " or '`
	case strings.ContainsRune(line, '\u00a0'):
		return "it has a no-break space, as text from a web page may; type its spaces again"
	}
	return complaint
}
