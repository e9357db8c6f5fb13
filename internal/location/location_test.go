package location

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/synvault/synvault/internal/objectstore/storetest"
	"github.com/synvault/synvault/pkg/events"
)

func TestCanonicalForms(t *testing.T) {
	for text, want := range map[string]string{
		"/mnt//backup/../b?c@d/":     "/mnt/b?c@d",
		"NFS://nas:/volume1/backup/": "nfs://nas/volume1/backup",
		"nfs://[::1]:2050/?vers=4.1": "nfs://[::1]:2050?vers=4.1",
		"s3://bucket/":               "s3://bucket",
		"s3://bucket/a b/%40c#d":     "s3://bucket/a%20b/%40c%23d",
		"zfs://tank/":                "zfs://tank",
		"peer://vault/tank:1/origin": "peer://vault/tank:1/origin",

		"s3://bucket/p?region=r&endpoint=http%3A%2F%2Fminio:9000/": "s3://bucket/p?endpoint=http://minio:9000&region=r",
	} {
		l, err := Parse(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, l.String())
	}
	peer, err := Parse("peer://vault/tank")
	require.NoError(t, err)
	assert.Equal(t, Location{Kind: events.RepositoryPeer, Host: "vault", Name: "tank"}, peer)
}

func TestRefusalsQuoteNoSecret(t *testing.T) {
	for _, text := range []string{
		"", "backups", "~/backups", "/a\nb", "/" + strings.Repeat("a", lengthLimit), "ftp://host/SECRET", "directory://a",
		"s3://", "s3://minio:9000/bucket", "s3://bucket/a/../b", "s3://bucket/%zz", "s3://bucket?endpoint=minio:9000",
		"s3://key:SECRET@bucket", "s3://key:SECRET/more@bucket", "s3://key:SECRET?more@bucket", "s3:key:SECRET@bucket",
		"s3://bucket?secret_access_key=SECRET", "s3://bucket?SECRET", "s3://bucket?region=a&region=b", "s3://bucket?path_style=1",
		"s3://bucket?endpoint=https://key:SECRET@minio", "s3://bucket?endpoint=https://key:SECRET%40minio",
		"nfs://-oremount/a", "nfs://nas/a?vers=3,suid", "nfs:///a",
		"zfs://-r", "zfs://tank/a/b", "zfs://tank?a=b", "peer://vault", "peer://any/tank", "peer://a.b/tank",
	} {
		_, err := Parse(text)
		require.Equal(t, events.CodeInvalid, events.CodeOf(err), text)
		assert.NotRegexp(t, `SECRET($|[^_])`, err.Error())
	}
	assert.NotContains(t, fmt.Sprintf("%v %+v", &Credentials{SecretAccessKey: "SECRET"}, Credentials{SessionToken: "SECRET"}), "SECRET")
}

func TestCanonicalFormParsesToItself(t *testing.T) {
	texts := rapid.StringMatching(`(/|nfs://|s3://|zfs://|peer://)[a-c]{3}(/([a-c./ é#+:]|%40|%25|%3F){0,4}){0,3}(\?endpoint=http://h(:9)?(/[a%25+]{0,3})?|\?vers=3)?`)
	rapid.Check(t, func(t *rapid.T) {
		l, err := Parse(texts.Draw(t, "text"))
		if err != nil {
			t.Skip()
		}
		again, err := Parse(l.String())
		require.NoError(t, err)
		require.Equal(t, l, again)
	})
}

func TestWithEnvFillsOnlyWhatIsMissing(t *testing.T) {
	t.Setenv("AWS_ENDPOINT_URL_S3", "http://minio:9000\r")
	t.Setenv("AWS_REGION", "from-env")
	l, err := Parse("s3://bucket?region=given")
	require.NoError(t, err)
	l, err = l.WithEnv()
	require.NoError(t, err)
	assert.Equal(t, "s3://bucket?endpoint=http://minio:9000&region=given", l.String())
}

func TestMountCommand(t *testing.T) {
	l, err := Parse("nfs://[::1]:2050/my export?vers=3")
	require.NoError(t, err)
	assert.Equal(t, []string{"mount", "-t", "nfs", "-o", mountOptions + ",port=2050,vers=3", "[::1]:/my export", "/m"}, l.mountCommand("/m"))
}

func TestOnlyCreateMakesTheDirectory(t *testing.T) {
	root := filepath.Join(t.TempDir(), "new", "repository")
	request := Request{Repository: events.Repository{Location: root}}
	_, err := Open(t.Context(), request)
	assert.Equal(t, events.CodeRepositoryUnavailable, events.CodeOf(err))
	assert.NoDirExists(t, root)

	request.Create = true
	opened, err := Open(t.Context(), request)
	require.NoError(t, err)
	storetest.Put(t, opened.Store, "a", nil)
	assert.FileExists(t, filepath.Join(opened.Path, "a"))
	assert.NoError(t, opened.Close())
}

func TestDirectoryCannotLock(t *testing.T) {
	_, err := Open(t.Context(), Request{Repository: events.Repository{Location: t.TempDir(), LockDays: 1}})
	assert.ErrorContains(t, err, "Object Lock")
}

func TestFolderInAPoolIsFoundWithoutItsID(t *testing.T) {
	parent, pool := t.TempDir(), Location{Kind: events.RepositoryZFS, Name: "tank"}
	request := Request{Repository: events.Repository{ID: "new"}}
	_, err := pool.folder(parent, request)
	assert.ErrorContains(t, err, "holds no repository")

	require.NoError(t, os.MkdirAll(filepath.Join(parent, "empty"), 0o700))
	require.NoError(t, os.MkdirAll(filepath.Join(parent, "old", "synvirt"), 0o700))
	folder, err := pool.folder(parent, request)
	require.NoError(t, err)
	assert.Equal(t, "old", folder)

	require.NoError(t, os.MkdirAll(filepath.Join(parent, "other", "synvirt"), 0o700))
	_, err = pool.folder(parent, request)
	assert.ErrorContains(t, err, "zfs://tank/old, zfs://tank/other")

	request.Repository.Path = "/mounted/elsewhere/then/other"
	folder, err = pool.folder(parent, request)
	require.NoError(t, err)
	assert.Equal(t, "other", folder)
}
