// Package console is the web console: pages that the server renders from the
// application layer, and a script that keeps them current and sends their forms.
package console

import (
	"net/http"
	"strconv"

	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/app"
)

// policy lets a page use its own stylesheet and script, and nothing else.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; frame-ancestors 'none'; base-uri 'none'"

// maxFormBytes is the most that a form may carry.
const maxFormBytes = 1 << 20

type console struct {
	app    *app.App
	tokens api.Tokens
}

// Mount adds the console to mux. It claims no path but those of its pages.
func Mount(mux *http.ServeMux, a *app.App, tokens api.Tokens) {
	c, sameOrigin := &console{app: a, tokens: tokens}, http.NewCrossOriginProtection()
	mount := func(pattern string, handler http.Handler) {
		mux.Handle(pattern, hardened(sameOrigin.Handler(http.MaxBytesHandler(handler, maxFormBytes))))
	}
	mount("GET /assets/{name}", http.HandlerFunc(serveAsset))
	mount("GET /login", http.HandlerFunc(c.loginPage))
	mount("POST /login", http.HandlerFunc(c.logIn))
	mount("POST /logout", http.HandlerFunc(c.logOut))
	for pattern, handler := range c.routes() {
		mount(pattern, c.guard(handler))
	}
}

// routes are those that take a login.
func (c *console) routes() map[string]http.HandlerFunc {
	return map[string]http.HandlerFunc{
		"GET /{$}":    c.page("overview", c.overview),
		"GET /events": c.feed,

		"GET /jobs":               c.page("jobs", c.jobs),
		"GET /jobs/new":           c.page("job_form", c.newJob),
		"GET /jobs/{id}":          c.page("job", c.job),
		"GET /jobs/{id}/edit":     c.page("job_form", c.editJob),
		"POST /jobs":              action(c.createJob),
		"POST /jobs/check":        action(c.checkJob),
		"POST /jobs/{id}/edit":    action(c.updateJob),
		"POST /jobs/{id}/run":     action(c.runJob),
		"POST /jobs/{id}/pause":   action(onJob(c.app.PauseJob, "Paused job %s.")),
		"POST /jobs/{id}/resume":  action(onJob(c.app.ResumeJob, "Resumed job %s.")),
		"POST /jobs/{id}/prune":   action(c.pruneJob),
		"POST /jobs/{id}/release": action(c.releaseJob),
		"POST /jobs/{id}/delete":  action(c.deleteJob),

		"GET /points":                c.page("points", c.points),
		"GET /points/{id}":           c.page("point", c.point),
		"GET /restore":               c.page("restore_pick", c.pickPoint),
		"GET /points/{id}/restore":   c.page("restore", c.point),
		"POST /points/{id}/restore":  action(c.restore),
		"POST /points/{id}/dry-run":  action(c.dryRun),
		"POST /points/{id}/drill":    action(c.drill),
		"POST /points/{id}/verify":   action(c.verify),
		"POST /points/{id}/pin":      action(onPoint(c.app.PinPoint, "Pinned point %s and its chain.")),
		"POST /points/{id}/unpin":    action(onPoint(c.app.UnpinPoint, "Left point %s to retention.")),
		"POST /points/{id}/delete":   action(c.deletePoint),
		"POST /points/{id}/download": c.download,

		"GET /repositories":                c.page("repositories", c.repositories),
		"GET /repositories/new":            c.page("repository_form", c.newRepository),
		"GET /repositories/{id}":           c.page("repository", c.repository),
		"GET /repositories/{id}/edit":      c.page("repository_form", c.editRepository),
		"POST /repositories":               action(c.createRepository),
		"POST /repositories/test":          action(c.testLocation),
		"POST /repositories/{id}/edit":     action(c.updateRepository),
		"POST /repositories/{id}/test":     action(onRepository(c.app.TestRepository, "Repository %s passed the test.")),
		"POST /repositories/{id}/scan":     action(onRepository(c.app.ScanRepository, "Compared repository %s with the catalog.")),
		"POST /repositories/{id}/takeover": action(onRepository(c.app.TakeOverRepository, "This installation now owns the jobs in %s.")),
		"POST /repositories/{id}/remove":   action(c.removeRepository),

		"GET /tasks":               c.page("tasks", c.tasks),
		"GET /tasks/{id}":          c.page("task", c.task),
		"POST /tasks/{id}/cancel":  action(c.cancel),
		"POST /tasks/{id}/restore": action(c.restoreCluster),

		"GET /hosts":             c.page("hosts", c.hosts),
		"POST /hosts/{id}/drain": action(c.drainHost),
		"GET /clusters":          c.page("clusters", c.clusters),

		// A page asks no host, so that it is quick and can be drawn again at any time.
		"GET /parts/dock":        part("dock", c.dock),
		"GET /parts/slots":       part("slots", c.slots),
		"GET /parts/review":      part("review", c.reviewJob),
		"GET /parts/loss":        part("warnings", c.loss),
		"GET /parts/sources":     part("sources", c.sources),
		"GET /parts/jobless":     part("jobless", c.jobless),
		"GET /parts/pools":       part("pools", c.repositoryPools),
		"GET /parts/destination": part("destination", c.destination),
	}
}

func hardened(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

// feed is the API's event feed for a browser, which cannot send it a token.
func (c *console) feed(w http.ResponseWriter, r *http.Request) {
	after, _ := strconv.ParseUint(r.FormValue("after"), 10, 64) // without one it starts now
	api.ServeFeed(w, r, c.app, app.FeedQuery{After: after})
}

func ref(r *http.Request) app.Ref { return app.Ref{ID: r.PathValue("id")} }

func pointRef(r *http.Request) app.PointRef { return app.PointRef{ID: r.PathValue("id")} }
