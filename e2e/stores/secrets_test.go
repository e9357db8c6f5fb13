package stores

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/s3test"
	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/partition/partitiontest"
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
	h.Configure(fmt.Sprintf("[libvirt]\nsocket = %q", h.Path("no-libvirt")))
	// Some routes answer only if there is a cluster, and one only if the job has a schedule.
	partition := partitiontest.File(t)
	partition.Must(t, partitiontest.Rows(1))
	h.Configure(fmt.Sprintf("[clusters.orders]\npartitions = [[%q]]", string(partition.Nodes[0])))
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
	h.Run("job", "edit", "db", "--cron", "0 0 29 2 *")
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

	h.Env = s3test.Env()
	for _, command := range []string{
		"repo edit main --credentials", "repo test main", "repo scan main", "repo sync main", "repo takeover main",
		"job edit db --keep-daily 3", "job pause db", "job resume db", "job run db", "verify", "drill db --identity key",
		"point pin db", "point unpin db", "prune db --dry-run", "doctor",
	} {
		seen[command] = h.Run(append(strings.Fields(command), "--json")...)
	}
	maps.Copy(seen, everyReply(t, server.Client, strings.NewReplacer(
		"jobs/{id}", "jobs/db", "repositories/{id}", "repositories/main", "hosts/{id}", "hosts/"+string(run.Host), "{id}", string(run.ID),
		"/events", "/events?once=true&last=1000",
	)))
	require.Contains(t, seen["/v1/backup/events"], "repository.saved")
	seen["job delete"] = h.Run("job", "delete", "db", "--json") + h.Run("repo", "list", "--json")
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

// everyReply returns the answer of each route that takes a GET. All must succeed,
// but for the one that needs libvirt.
func everyReply(t *testing.T, client *api.Client, fill *strings.Replacer) map[string]string {
	get := func(path string) string {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, path, nil)
		require.NoError(t, err)
		response, err := client.Do(request)
		if path == "/v1/backup/vms" {
			require.ErrorContains(t, err, "cannot reach libvirt")
			return err.Error()
		}
		require.NoError(t, err, path)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		return string(body)
	}
	var document struct {
		Paths map[string]struct{ Get *struct{} }
	}
	require.NoError(t, json.Unmarshal([]byte(get("/openapi.json")), &document))
	replies := map[string]string{"/metrics": get("/metrics"), "the console": get("/repositories/main") + get("/repositories/main/edit")}
	for path, methods := range document.Paths {
		if methods.Get != nil {
			replies[path] = get(fill.Replace(path))
		}
	}
	return replies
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
