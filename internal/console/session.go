package console

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/pkg/events"
)

// sessionLife is how long a login lasts.
const sessionLife = 7 * 24 * time.Hour

// A session is its end, signed with the token that began it. So the browser
// holds no token, every catalog with that token knows the session, and a new
// token ends them all.
func newSession(token string, end time.Time) string {
	seconds := strconv.FormatInt(end.Unix(), 10)
	return seconds + "." + sign(token, "session until "+seconds)
}

func sessionAccess(tokens api.Tokens, session string, now time.Time) api.Access {
	text, _, _ := strings.Cut(session, ".")
	seconds, err := strconv.ParseInt(text, 10, 64)
	if end := time.Unix(seconds, 0); err == nil && now.Before(end) {
		for _, token := range []string{tokens.Full, tokens.ReadOnly} {
			if hmac.Equal([]byte(session), []byte(newSession(token, end))) {
				return tokens.Access(token)
			}
		}
	}
	return api.NoAccess
}

func sign(token, text string) string {
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte(text))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// cookieName differs between servers, because cookies know nothing of ports and
// several consoles may be tunnelled to localhost.
func (c *console) cookieName() string { return "synvault-" + sign(c.tokens.Full, "cookie")[:8] }

func (c *console) setCookie(w http.ResponseWriter, r *http.Request, session string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: c.cookieName(), Value: session, Path: "/", MaxAge: int(life.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
		// The origin also tells of a proxy that ends TLS.
		Secure: strings.HasPrefix(r.Header.Get("Origin"), "https:"),
	})
}

func (c *console) access(r *http.Request) api.Access {
	if cookie, err := r.Cookie(c.cookieName()); err == nil {
		return sessionAccess(c.tokens, cookie.Value, time.Now())
	}
	return c.tokens.Bearer(r)
}

// guard lets through only the requests that the login allows.
func (c *console) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		err := c.access(r).Allow(r)
		if err == nil {
			err = api.CatchUp(r, c.app)
		}
		switch {
		case err == nil:
			next.ServeHTTP(w, r)
		case !strings.Contains(r.Header.Get("Accept"), "text/html"):
			api.WriteError(w, err)
		case events.CodeOf(err) == events.CodeUnauthorized:
			http.Redirect(w, r, "/login?next="+url.QueryEscape(r.URL.RequestURI()), http.StatusSeeOther)
		default:
			c.problemPage(w, r, err)
		}
	})
}

func (c *console) loginPage(w http.ResponseWriter, r *http.Request) {
	render(w, http.StatusOK, templates()["login"], "login", frame[struct{}]{Theme: theme(r)})
}

func (c *console) logIn(w http.ResponseWriter, r *http.Request) {
	token := strings.TrimSpace(r.PostFormValue("token"))
	if c.tokens.Access(token) == api.NoAccess {
		api.WriteError(w, events.Errorf(events.CodeUnauthorized, "That is not one of this server's tokens."))
		return
	}
	c.setCookie(w, r, newSession(token, time.Now().Add(sessionLife)), sessionLife)
	outcome{Go: localPath(r.PostFormValue("next"))}.write(w)
}

func (c *console) logOut(w http.ResponseWriter, r *http.Request) {
	c.setCookie(w, r, "", -time.Second)
	outcome{Go: "/login"}.write(w)
}

// localPath returns a path that no browser takes for another site's.
func localPath(text string) string {
	target, err := url.Parse(text)
	if err != nil {
		return "/"
	}
	return (&url.URL{Path: "/" + strings.TrimLeft(target.Path, "/"), RawQuery: target.RawQuery}).String()
}
