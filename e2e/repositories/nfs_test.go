//go:build lab

package repositories

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/e2e/labtest"
	"github.com/synvault/synvault/internal/location"
	"github.com/synvault/synvault/internal/objectstore"
	"github.com/synvault/synvault/internal/objectstore/storetest"
	"github.com/synvault/synvault/internal/process"
	"github.com/synvault/synvault/pkg/events"
)

// serveNFS exports a new folder to 127.0.0.1 from the kernel's server.
//
//nolint:misspell // it takes the name of the server's tool for a typo
func serveNFS(t *testing.T) (export string) {
	labtest.Require(t)
	export = "/srv/export"
	labtest.Sh(t, `
		mkdir -p $1 /run/rpcbind; mount -t tmpfs tmpfs $1
		modprobe nfsd; mount -t nfsd nfsd /proc/fs/nfsd
		# In the file, since zfs has exportfs forget whatever is not.
		echo "$1 127.0.0.1(rw,no_root_squash,no_subtree_check,fsid=1)" >/etc/exports; exportfs -r`, export)
	daemon := func(ready string, argv ...string) {
		output, err := process.Command{Argv: argv}.Stream(context.Background())
		require.NoError(t, err)
		t.Cleanup(func() { _ = output.Close() })
		labtest.Retry(t, argv[0], "rpcinfo", "-t", "127.0.0.1", ready)
	}
	daemon("100000", "rpcbind", "-f")
	daemon("100005", "rpc.mountd", "--foreground")
	labtest.Sh(t, `rpc.nfsd --host 127.0.0.1 --grace-time 10 4`)
	t.Cleanup(func() { labtest.Sh(t, `rpc.nfsd 0; : >/etc/exports; exportfs -ua`) })
	return export
}

func assertNothingMountedIn(t *testing.T, folder string) {
	mounts, err := os.ReadFile("/proc/self/mounts")
	require.NoError(t, err)
	assert.NotContains(t, string(mounts), folder)
}

func TestNFS(t *testing.T) {
	t.Parallel()
	export := serveNFS(t)

	t.Run("chain", func(t *testing.T) {
		r := newRig(t, zvol)
		server := r.Serve()
		assert.Contains(t, r.Fail("repo", "add", "nas", "nfs://127.0.0.1/not/exported"), "an export that admits this host")
		r.chain("nfs://127.0.0.1" + export)
		server.Kill()
		assertNothingMountedIn(t, r.Dir)
		r.BurnDown()
		assert.NotEmpty(t, harness.Files(t, export))
		r.recover("nfs://127.0.0.1"+export, 2)
		r.assertExports()
	})

	t.Run("conformance", func(t *testing.T) {
		mountRoot := t.TempDir()
		leftByACrash := filepath.Join(mountRoot, "nfs-earlier-1")
		labtest.Sh(t, `mkdir $2; mount -t nfs -o vers=3,nolock 127.0.0.1:$1 $2`, export, leftByACrash)
		storetest.Run(t, func(t *testing.T) objectstore.Store {
			folder, err := os.MkdirTemp(export, "")
			require.NoError(t, err)
			opened, err := location.Open(t.Context(), location.Request{
				Repository: events.Repository{Location: "nfs://127.0.0.1" + folder + "?vers=3"}, MountRoot: mountRoot,
			})
			require.NoError(t, err)
			t.Cleanup(func() { assert.NoError(t, opened.Close()) })
			return opened.Store
		})
		assertNothingMountedIn(t, mountRoot)
		assert.NoDirExists(t, leftByACrash)
	})
}
