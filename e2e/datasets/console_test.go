//go:build lab

package datasets

import (
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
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
	client := r.Serve().Client
	run := r.task(r.backupArgs("data")...)
	send := func(method, path string, form url.Values) string {
		request, err := http.NewRequestWithContext(t.Context(), method, path, strings.NewReader(form.Encode()))
		require.NoError(t, err)
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		response, err := client.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		return string(body)
	}

	offered := regexp.MustCompile(`(?s)name="pool" value="([^"]+)"[^>]* checked.*name="name" value="([^"]+)"`).
		FindStringSubmatch(send(http.MethodGet, "/parts/destination?point="+string(run.ID), nil))
	require.Len(t, offered, 3)
	require.Equal(t, string(run.Host)+"/"+r.pool, offered[1])

	wizard, form := "/points/"+string(run.ID)+"/restore", url.Values{"pool": {offered[1]}, "name": {offered[2]}, "confirm": {"data"}}
	assert.Contains(t, send(http.MethodPost, wizard, form), "type the name")
	form.Set("confirm", offered[2])
	id := regexp.MustCompile(`[0-9a-f-]{36}`).FindString(send(http.MethodPost, wizard, form))
	restore, err := api.GetTask.Call(t.Context(), client, app.TaskQuery{ID: id, WaitMillis: 60_000})
	require.NoError(t, err)
	require.Equal(t, events.Completed, restore.State, restore.Error)
	assert.Equal(t, "precious", labtest.Run(t, "cat", "/"+r.pool+"/"+offered[2]+"/file"))
}
