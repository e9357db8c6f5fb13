package console

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/pkg/events"
)

// form reads typed values from a request, and keeps the first error.
type form struct {
	*http.Request
	err error
}

func (f *form) text(name string) string { return strings.TrimSpace(f.FormValue(name)) }

func (f *form) checked(name string) bool { return f.text(name) != "" }

// list reads words that commas or spaces set apart.
func (f *form) list(name string) []string {
	return strings.Fields(strings.ReplaceAll(f.FormValue(name), ",", " "))
}

// number reads an empty field as 0, as does size.
func (f *form) number(name string) int {
	n, err := strconv.Atoi(cmp.Or(f.text(name), "0"))
	if err != nil {
		f.fail(name, fmt.Errorf("%q is not a whole number", f.text(name)))
	}
	return n
}

func (f *form) size(name string) int64 {
	var bytes config.Size
	if err := bytes.UnmarshalText([]byte(cmp.Or(f.text(name), "0"))); err != nil {
		f.fail(name, err)
	}
	return int64(bytes)
}

func (f *form) fail(name string, err error) {
	f.err = cmp.Or(f.err, events.Errorf(events.CodeInvalid, "%s: %w", label(name), err))
}

// given reads a field if the form has it.
func (f *form) given[Value any](name string, read func(string) Value) *Value {
	value := read(name)
	if !f.Form.Has(name) {
		return nil
	}
	return &value
}

// confirmed refuses a form in which the user did not type the name again.
func (f *form) confirmed(name string) error {
	if name == "" || f.text("confirm") != name {
		return events.Errorf(events.CodeInvalid, "to confirm, type the name %q exactly", name)
	}
	return nil
}
