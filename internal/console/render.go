package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"

	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/pkg/events"
)

//go:embed templates assets
var files embed.FS

// templates holds each page with the shared parts, and under "" those alone.
// They are parsed at first use, because most processes draw no page.
var templates = sync.OnceValue(func() map[string]*template.Template {
	shared := template.Must(template.New("").Funcs(functions()).ParseFS(files, "templates/shared/*.html"))
	all := map[string]*template.Template{"": shared}
	pages, _ := fs.Glob(files, "templates/*.html") // the pattern is valid
	for _, file := range pages {
		all[strings.TrimSuffix(path.Base(file), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(files, file))
	}
	return all
})

// assetURL changes with the file, so that a browser may keep it for good.
func assetURL(name string) (string, error) {
	content, err := files.ReadFile("assets/" + name)
	return fmt.Sprintf("/assets/%s?v=%.4x", name, sha256.Sum256(content)), err
}

func serveAsset(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	http.ServeFileFS(w, r, files, "assets/"+r.PathValue("name"))
}

// frame is what surrounds a page.
type frame[Page any] struct {
	Page     Page
	Section  string
	Theme    string
	ReadOnly bool
	Host     events.Host
	// Sequence is that of an event which the page is no older than.
	Sequence uint64
	Dock     dock
}

// page serves a whole page, from what load finds.
func (c *console) page[Page any](name string, load func(*http.Request) (Page, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		shown, err := c.newFrame[Page](r)
		if err == nil {
			shown.Page, err = load(r)
		}
		if err != nil {
			c.problemPage(w, r, err)
			return
		}
		render(w, http.StatusOK, templates()[name], "layout", shown)
	}
}

func (c *console) problemPage(w http.ResponseWriter, r *http.Request, err error) {
	shown, _ := c.newFrame[*events.Error](r) // the first error matters more
	shown.Page = events.AsError(err, events.CodeInternal)
	status := api.StatusOf(shown.Page.Code)
	// What a page shows may be deleted while it is open, which is no fault for the browser to log.
	if r.Header.Get("Synvault-Redraw") != "" {
		status = http.StatusOK
	}
	render(w, status, templates()["problem"], "layout", shown)
}

func (c *console) newFrame[Page any](r *http.Request) (f frame[Page], err error) {
	f = frame[Page]{Theme: theme(r), ReadOnly: c.access(r) != api.FullAccess, Host: c.app.Worker.Host, Sequence: c.app.Log.Sequence()}
	f.Section, _, _ = strings.Cut(r.URL.Path[1:], "/")
	f.Dock, err = c.dock(r)
	return f, err
}

// theme returns the one that the user picked, if any.
func theme(r *http.Request) string {
	if cookie, err := r.Cookie("theme"); err == nil {
		return cookie.Value
	}
	return ""
}

// part serves a piece of a page, or in its place the reason why there is none.
func part[Part any](name string, load func(*http.Request) (Part, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if data, err := load(r); err != nil {
			render(w, http.StatusOK, templates()[""], "error", err.Error())
		} else {
			render(w, http.StatusOK, templates()[""], name, data)
		}
	}
}

func render[Data any](w http.ResponseWriter, status int, set *template.Template, name string, data Data) {
	var html bytes.Buffer
	if err := set.ExecuteTemplate(&html, name, data); err != nil {
		api.WriteError(w, err)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = html.WriteTo(w) // the browser may have gone
}
