package console

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/pkg/events"
)

// outcome answers a form. The script sends forms, so a refused one keeps what
// was typed and no secret has to come back in a page.
type outcome struct {
	// Go is the page to show next.
	Go       string   `json:"go,omitempty"`
	Notice   string   `json:"notice,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// Refusal is why nothing was done. It comes with status 200: a browser
	// logs any other as a fault of the page.
	Refusal string `json:"message,omitempty"`
}

func (o outcome) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(o) // the browser may have gone
}

// act is what a form asks for.
type act func(*http.Request) (outcome, error)

func action(do act) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var result outcome
		err := r.ParseForm()
		if err == nil {
			result, err = do(r)
		}
		if err != nil {
			result = outcome{Refusal: err.Error()}
		}
		result.write(w)
	}
}

// started leads to a task that was just requested.
func started(task app.Task, err error) (outcome, error) {
	return outcome{Go: "/tasks/" + string(task.ID)}, err
}

// startedAll leads to tasks that were just requested together.
func startedAll(tasks app.Page[app.Task], err error) (outcome, error) {
	switch len(tasks.Items) {
	case 0:
		return outcome{Notice: "There was nothing to do."}, err
	case 1:
		return started(tasks.Items[0], err)
	}
	return outcome{Go: "/tasks?job=" + string(tasks.Items[0].JobID)}, err
}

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
