// Package human writes sizes and counts as every message and page shows them.
package human

import (
	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Size returns a number of bytes such as "1.5 GiB".
func Size[N int | int64 | uint64](bytes N) string { return humanize.IBytes(uint64(max(0, bytes))) }

// Count returns a number of things such as "1 point" or "1,200 points".
func Count(n int, noun string) string { return english.Plural(n, noun, "") }
