package config

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
)

// Duration is written like "90s" or "1h30m".
type Duration struct{ time.Duration }

// UnmarshalText reads a duration.
func (d *Duration) UnmarshalText(text []byte) (err error) {
	if d.Duration, err = time.ParseDuration(string(text)); err != nil {
		return fmt.Errorf(`%q is not a duration such as "90s" or "1h30m"`, text)
	}
	return nil
}

// Size is a number of bytes, written like "64 MiB" or "2TB".
type Size int64

// UnmarshalText reads a size.
func (s *Size) UnmarshalText(text []byte) error {
	// The library drops commas, which would read "1,5 GB" as 15 GB.
	bytes, err := humanize.ParseBytes(string(text))
	if err != nil || bytes > math.MaxInt64 || slices.Contains(text, ',') {
		return fmt.Errorf(`%q is not a size such as "64 MiB" or "1.5 TB"`, text)
	}
	*s = Size(bytes)
	return nil
}

// Seconds is a duration written as a whole number.
type Seconds int

// Duration converts the seconds.
func (s Seconds) Duration() time.Duration { return time.Duration(s) * time.Second }
