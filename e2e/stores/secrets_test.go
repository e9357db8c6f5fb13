package stores

import (
	"encoding/base64"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/s3test"
)

// spellings returns a secret as it is, and as any base64 of it would contain it.
func spellings(secret string) []string {
	all := []string{secret}
	for skip := range 3 {
		all = append(all, base64.StdEncoding.EncodeToString([]byte(secret[skip:][:18])))
	}
	return all
}

func TestNoSecretIsStoredOrShown(t *testing.T) {
	t.Parallel()
	const mistyped, inURL = "a-mistyped-secret-key-0001", "a-secret-key-put-in-a-url"
	s3, h := s3test.Start(t), newHost(t)
	bucket := s3.Bucket(t)
	location := s3.Location(bucket)
	h.Env = nil
	server := h.Serve()
	h.Env = s3test.Env()

	seen := map[string]string{}
	try := func(args ...string) {
		result := h.Try(args...)
		seen["output"] += result.Stdout + result.Stderr
	}
	h.withJob(location, "--key-out", "key")
	h.Env = nil // from here on, only the sealed keys can open the bucket
	run := h.backUp(1000)
	plaintext := string(h.written[string(run.ID)])
	h.requireRestores("--identity", "key")
	keyFile, err := os.ReadFile(h.Path("key"))
	require.NoError(t, err)
	private := regexp.MustCompile(`AGE-SECRET-KEY-1(\w+)`).FindStringSubmatch(string(keyFile))

	h.Env = append(s3test.Env(), "AWS_SECRET_ACCESS_KEY="+mistyped)
	try("repo", "edit", "main", "--credentials")
	try("repo", "add", "a", strings.Replace(location, "://", "://id:"+inURL+"@", 1))
	try("repo", "add", "b", h.Path("b"), "--recipient", private[0])
	try("repo", "list", "--json")
	h.Run("repo", "test", "main")

	token := h.Token("token")
	for _, route := range []string{"repositories", "repositories/main", "jobs", "jobs/db/runs", "tasks", "restore-points"} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+"/v1/backup/"+route, nil)
		require.NoError(t, err)
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		require.Equal(t, http.StatusOK, response.StatusCode, route)
		seen[route] = string(body)
	}
	server.Stop()
	seen["logs"] = server.Stdout() + server.Stderr()
	var files strings.Builder
	for _, folder := range []string{h.State(), s3.Dir} {
		for name, text := range contents(t, folder) {
			seen[name] = text
			files.WriteString(text)
		}
	}
	require.Contains(t, files.String(), `"sealed_identity"`, "the log can be searched")
	seen["catalog"] = catalogRows(t, h)
	require.Contains(t, seen["catalog"], bucket, "the catalog can be searched")

	for where, text := range seen {
		for _, secret := range []string{s3test.SecretKey, s3test.AccessKey, mistyped, inURL, private[1], plaintext} {
			for _, spelling := range spellings(secret) {
				assert.False(t, strings.Contains(text, spelling), "%s holds %.40q", where, secret) //nolint:testifylint // too long to print
			}
		}
	}
}

// catalogRows reads pebble, whose files are compressed.
func catalogRows(t *testing.T, h host) string {
	db, err := pebble.Open(h.Path("state", "catalog"), &pebble.Options{ReadOnly: true})
	require.NoError(t, err)
	defer db.Close()
	rows, err := db.NewIter(nil)
	require.NoError(t, err)
	defer rows.Close()
	var text strings.Builder
	for rows.First(); rows.Valid(); rows.Next() {
		text.Write(rows.Key())
		text.Write(rows.Value())
	}
	return text.String()
}
