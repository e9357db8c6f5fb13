package cli

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/synvault/synvault/internal/codec"
	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/internal/location"
	"github.com/synvault/synvault/pkg/events"
)

// given returns a flag's value if the user set it, and else nil.
func given[T any](cmd *cobra.Command, flag string, value T) *T {
	if cmd.Flags().Changed(flag) {
		return &value
	}
	return nil
}

// sizeFlag is a flag such as --capacity 2TB.
type sizeFlag struct{ config.Size }

func (f *sizeFlag) Set(text string) error {
	return f.UnmarshalText([]byte(strings.TrimSuffix(text, "/s")))
}
func (f *sizeFlag) Type() string   { return "size" }
func (f *sizeFlag) String() string { return "" }

// timeFlag is a flag that takes RFC 3339, or a date and time in the local zone.
type timeFlag struct{ time.Time }

func (f *timeFlag) Set(text string) (err error) {
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if f.Time, err = time.ParseInLocation(layout, text, time.Local); err == nil {
			return nil
		}
	}
	return errors.New(`write a time such as 2027-01-31, "2027-01-31 14:30" or 2027-01-31T14:30:00Z`)
}

func (f *timeFlag) Type() string   { return "time" }
func (f *timeFlag) String() string { return "" }

// place makes a location mean the same to the server as it does here, and
// returns the credentials that go with it.
func place(text string) (string, *location.Credentials, error) {
	if text != "" && !strings.Contains(text, ":") {
		absolute, err := filepath.Abs(text)
		return absolute, nil, err
	}
	parsed, err := location.Parse(text)
	if err == nil {
		parsed, err = parsed.WithEnv()
	}
	if err != nil || parsed.Kind != events.RepositoryS3 {
		return parsed.String(), nil, err
	}
	return parsed.String(), location.CredentialsFromEnv(), nil
}

const maxKeyFileBytes = 64 << 10

// readIdentity returns the text of a key file, or "" if none is named.
func readIdentity(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	file, err := os.Open(path)
	if err != nil {
		return "", events.Errorf(events.CodeInvalid, "read the key: %w", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxKeyFileBytes))
	if err == nil {
		_, err = codec.ParseIdentities(text)
	}
	if err != nil {
		return "", events.Errorf(events.CodeInvalid, "key file %s: %w", path, err)
	}
	return string(text), nil
}
