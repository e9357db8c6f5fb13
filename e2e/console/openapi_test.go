package console

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
)

var update = flag.Bool("update", false, "write docs/openapi.json anew")

func TestTheCommittedOpenAPIDocumentIsTheServedOne(t *testing.T) {
	t.Parallel()
	served, err := json.MarshalIndent(json.RawMessage(serve(t, newHost(t)).get("/openapi.json").Body), "", "  ")
	require.NoError(t, err)
	file := filepath.Join(harness.Checkout(), "docs", "openapi.json")
	if *update {
		require.NoError(t, os.WriteFile(file, append(served, '\n'), 0o644))
	}
	committed, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.JSONEq(t, string(served), string(committed), "run: go test ./e2e/console -run OpenAPI -update")
}
