package config_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/synvault/synvault/internal/config"
)

func load(t *testing.T, text string) (config.Config, error) {
	path := filepath.Join(t.TempDir(), "synvault.toml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return config.Load(path)
}

func TestAFileSavedOnWindowsReadsLikeACleanOne(t *testing.T) {
	const clean = "host = 'kvm1'\n[staging]\nsegment_size = '8 MiB'\n[commands.db]\nbackup = ['sh', '-c', '''\ncd /srv\necho žluťoučký\n''']\n"
	want, err := load(t, clean)
	require.NoError(t, err)
	assert.EqualValues(t, 8<<20, want.Staging.SegmentSize)

	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	require.NoError(t, err)
	for name, text := range map[string]string{"CRLF": crlf, "UTF-8 BOM": "\ufeff" + crlf, "UTF-16": utf16} {
		got, err := load(t, text)
		require.NoError(t, err, name)
		assert.Equal(t, want, got, name)
	}
}

func TestAMistakeIsNamedWithItsLine(t *testing.T) {
	for text, says := range map[string]string{
		"\n[limits]\nstal = '1m'":                `line 3: unknown key "limits.stal"`,
		"[comands.db]\nbackup = ['x']":           `line 1: unknown key "comands.db"`,
		"[limits]\nstall = 'soon'":               `line 2: "soon" is not a duration`,
		"[staging]\nfree_floor = '1,5 GB'":       `line 2: "1,5 GB" is not a size`,
		"[commands.db]\nbackup = 'pg_dump app'":  "line 2: the value must be a list",
		"[limits]\nruns = '2'":                   "line 2: the value must be a whole number",
		"services = 'mover'":                     "line 1: this key takes no string",
		"[bus]\npassword = “hunter2”":            "line 2: it has curly quotes",
		"host\u00a0= 'kvm1'":                     "line 1: it has a no-break space",
		"[commands.db]\nbackup = []":             "[commands.db]: backup must list a program",
		"[staging]\nsegment_size = '1 MiB'":      "5 MiB",
		"services = ['runer']":                   `"runer" is not one of the services`,
		"[bus]\nlisten = '0.0.0.0:4222'":         "tls_cert",
		"[bus]\npassword = \"hunter2":            "line 2",
		"#" + strings.Repeat("long", 1<<18) + "": "larger than 1 MiB",
	} {
		_, err := load(t, text)
		if assert.ErrorContains(t, err, says) {
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}
}

func TestTheShippedFileShowsTheDefaults(t *testing.T) {
	text, err := os.ReadFile("../../deploy/synvault.toml")
	require.NoError(t, err)
	for _, text := range []string{string(text), regexp.MustCompile(`(?m)^#(\w+ = )`).ReplaceAllString(string(text), "$1")} {
		got, err := load(t, text)
		require.NoError(t, err)
		assert.Equal(t, config.Default(), got)
	}
}
