package vm

import (
	"archive/tar"
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFirmwareStateHoldsOnlyFirmware(t *testing.T) {
	state := firmware{"nvram": []byte("boot order"), "tpm/tpm2-00.permall": []byte("keys")}
	packed, err := state.pack()
	require.NoError(t, err)
	unpacked, err := unpackFirmware(packed)
	require.NoError(t, err)
	assert.Equal(t, state, unpacked)

	for _, header := range []tar.Header{
		{Name: "../nvram"}, {Name: "/etc/passwd"}, {Name: "kernel"}, {Name: "nvram/x"}, {Name: "tpm/.."}, {Name: "tpm/../../x"}, {Name: "tpm/a/b"},
		{Name: "nvram", Typeflag: tar.TypeSymlink, Linkname: "/etc/passwd"},
	} {
		var packed bytes.Buffer
		archive := tar.NewWriter(&packed)
		require.NoError(t, archive.WriteHeader(&header))
		require.NoError(t, archive.Close())
		_, err := unpackFirmware(packed.Bytes())
		assert.ErrorContains(t, err, "unexpected entry", header.Name)
	}
}
