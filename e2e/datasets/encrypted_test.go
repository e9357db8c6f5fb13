//go:build lab

package datasets

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/labtest"
	"github.com/synvault/synvault/pkg/events"
)

const (
	marker = "a marker that only the key may reveal"
	// Keys in hex, because deriving one from a passphrase is very slow under emulation.
	oldKey    = "1111111111111111111111111111111111111111111111111111111111111111"
	newKey    = "2222222222222222222222222222222222222222222222222222222222222222"
	encrypted = `echo ` + oldKey + ` | zfs create -o encryption=on -o keyformat=hex -o compression=off`
)

func TestEachPointUnlocksWithTheKeyOfItsTime(t *testing.T) {
	j, pool := newJob(t, encrypted+` $1/vm; zfs create -s -V 1M $1/vm/disk; echo "`+marker+`" >/$1/vm/file`)
	scribble(t, pool+"/vm/disk", 0)
	before, old := j.fingerprint(), j.backup()
	scribble(t, pool+"/vm/disk", 1<<19)
	after := j.fingerprint()
	labtest.Sh(t, `echo $2 | zfs change-key $1/vm; zfs unmount $1/vm`, pool, newKey)
	labtest.Retry(t, "udev to close the zvol", "zfs", "unload-key", pool+"/vm")
	fresh := j.backup()

	assert.Equal(t, map[string]string{"parent.zfs": "incremental", "disk.zfs": "incremental"}, fresh.kinds())
	for _, data := range j.data {
		assert.False(t, bytes.Contains(data, []byte(marker)))
	}
	for key, c := range map[string]struct {
		point point
		want  map[string]string
	}{oldKey: {old, before}, newKey: {fresh, after}} {
		name, warnings := j.restore(c.point)
		assert.Contains(t, warnings, "the key that "+pool+"/vm (hex) had at")
		assert.Contains(t, warnings, name+"/disk came back as its own encryption root")
		labtest.Sh(t, `for name in $1 $1/disk; do echo $2 | zfs load-key $name; done; zfs change-key -i $1/disk; zfs mount $1`, name, key)
		assert.Equal(t, c.want, labtest.Fingerprint(t, name))
		assert.Equal(t, name, labtest.Property(t, name+"/disk", "encryptionroot"))
	}
}

func TestPlainDatasetBeneathAnEncryptedOne(t *testing.T) {
	j, pool := newJob(t, `head -c 32 /dev/urandom >/$1/key
		zfs create -o encryption=on -o keyformat=raw -o keylocation=file:///$1/key $1/vm
		zfs create -o encryption=off -o compression=off $1/vm/plain; echo "`+marker+`" >/$1/vm/plain/file`)
	p := j.backup()
	require.Equal(t, "-Lc", p.Manifest.Streams[1].SendFlags)
	assert.True(t, bytes.Contains(j.data[p.Manifest.Streams[1].GUID], []byte(marker)), "a search would find the marker in a plain stream")

	name, _ := j.restore(p)
	labtest.Sh(t, `zfs load-key -L file:///$1/key $2; zfs mount $2; zfs mount $2/plain`, pool, name)
	assert.Equal(t, j.fingerprint(), labtest.Fingerprint(t, name))
}

func TestPoolThatIsEncryptedFromItsRoot(t *testing.T) {
	plain, _ := newJob(t, `zfs create $1/vm; echo one >/$1/vm/file`)
	key := t.TempDir() + "/key"
	require.NoError(t, os.WriteFile(key, []byte(oldKey), 0o600))
	pool := labtest.Pool(t, "-O", "encryption=on", "-O", "keyformat=hex", "-O", "keylocation=file://"+key)

	result, err := plain.attempt(plain.restoring(plain.backup(), events.Destination{Pool: pool, Name: "vm"}))
	require.NoError(t, err)
	assert.Empty(t, result.Warnings)
	assert.Equal(t, pool, labtest.Property(t, pool+"/vm", "encryptionroot"), "a plain point takes on the pool's key")

	j := jobOf(t, pool+"/vm")
	name, warnings := j.restore(j.backup())
	assert.Contains(t, warnings, "the key that "+pool+" (hex) had")
	labtest.Sh(t, `zfs load-key -L file://$2 $1; zfs mount $1`, name, key)
	assert.Equal(t, plain.fingerprint(), labtest.Fingerprint(t, name))
}
