package cli

import (
	"encoding/json"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
)

// show prints a command's result: value as JSON, or else whatever text prints.
func (c *CLI) show[T any](value T, text func()) error {
	if !c.json {
		text()
		return nil
	}
	encoder := json.NewEncoder(c.stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// showTable prints a list. header and the rows have a string for each column.
func (c *CLI) showTable[Item any](items []Item, empty string, header []string, row func(Item) []string) error {
	return c.show(items, func() {
		if len(items) == 0 {
			c.notef("%s", empty)
			return
		}
		table := tabwriter.NewWriter(c.stdout, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, strings.Join(header, "\t"))
		for _, item := range items {
			cells := row(item)
			for i, cell := range cells {
				cells[i] = strings.Join(strings.Fields(printable(cell)), " ")
			}
			fmt.Fprintln(table, strings.TrimRight(strings.Join(cells, "\t"), "\t"))
		}
		_ = table.Flush() // a reader that has gone needs no more
	})
}

// printf prints a line of the result.
func (c *CLI) printf(format string, args ...any) {
	fmt.Fprintln(c.stdout, printable(fmt.Sprintf(format, args...)))
}

// notef prints a line that is not part of the result.
func (c *CLI) notef(format string, args ...any) {
	fmt.Fprintln(c.stderr, printable(fmt.Sprintf(format, args...)))
}

func (c *CLI) warn(warnings []string) {
	for _, warning := range warnings {
		if !c.json {
			c.notef("warning: %s", warning)
		}
	}
}

// printable keeps text from a guest, a program or a repository from steering
// the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// when shows a time that may be absent, in the local zone.
func when(t *time.Time) string {
	if t == nil {
		return "-"
	}
	return t.Local().Format("2006-01-02 15:04")
}

// lapse shows a duration to about three digits.
func lapse(d time.Duration) string {
	switch {
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	case d < time.Minute:
		return d.Round(100 * time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}
