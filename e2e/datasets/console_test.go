//go:build lab

package datasets

import (
	"net/http"
	"net/url"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/labtest"
	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/pkg/events"
)

// The guest has no browser, so this sends what the wizard's script would.
func TestTheConsoleRestoresOnlyOnceTheNameIsTyped(t *testing.T) {
	r := newRig(t, `zfs create $1/data; echo precious >/$1/data/file`)
	server := r.Serve()
	run := r.task(r.backupArgs("data")...)
	send := func(method, path string, form url.Values) string {
		answer := server.Send(method, path, form.Encode(), "Authorization", "Bearer "+r.Token("token"), "Content-Type", "application/x-www-form-urlencoded")
		require.Less(t, answer.Status, http.StatusMultipleChoices, answer.Body)
		return answer.Body
	}

	offered := regexp.MustCompile(`(?s)name="pool" value="([^"]+)"[^>]* checked.*name="name" value="([^"]+)"`).
		FindStringSubmatch(send(http.MethodGet, "/parts/destination?point="+string(run.ID), nil))
	require.Len(t, offered, 3)
	require.Equal(t, string(run.Host)+"/"+r.pool, offered[1])

	wizard, form := "/points/"+string(run.ID)+"/restore", url.Values{"pool": {offered[1]}, "name": {offered[2]}, "confirm": {"data"}}
	assert.Contains(t, send(http.MethodPost, wizard, form), "type the name")
	form.Set("confirm", offered[2])
	id := regexp.MustCompile(`[0-9a-f-]{36}`).FindString(send(http.MethodPost, wizard, form))
	restore, err := api.GetTask.Call(t.Context(), server.Client, app.TaskQuery{ID: id, WaitMillis: 60_000})
	require.NoError(t, err)
	require.Equal(t, events.Completed, restore.State, restore.Error)
	assert.Equal(t, "precious", labtest.Run(t, "cat", "/"+r.pool+"/"+offered[2]+"/file"))
}
