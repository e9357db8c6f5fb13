package console

import (
	"encoding/json"
	"net/http"

	"github.com/synvault/synvault/internal/app"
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
