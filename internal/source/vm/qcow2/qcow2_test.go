package qcow2

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/synvault/synvault/internal/source/vm/qcow2/qcow2test"
)

type memory []byte

func (m memory) WriteAt(p []byte, at int64) (int, error) { return copy(m[at:], p), nil }

func TestRenameChangesTheNameAndNothingElse(t *testing.T) {
	name := rapid.StringMatching(`[a-z/.]{1,1000}`)
	rapid.Check(t, func(t *rapid.T) {
		before, after := name.Draw(t, "before"), name.Draw(t, "after")
		format := rapid.SampledFrom([]string{"", "raw", Format}).Draw(t, "format")
		image := qcow2test.Image(before, format)

		header, err := Read(bytes.NewReader(image))
		require.NoError(t, err)
		require.Equal(t, []string{before, format}, []string{header.Backing, header.BackingFormat})
		require.NoError(t, header.Rename(memory(image), after))
		require.Equal(t, qcow2test.Image(after, format), image)
	})
}

func TestRefusals(t *testing.T) {
	_, err := Read(strings.NewReader("short"))
	assert.ErrorIs(t, err, ErrNotQCOW2)

	image := qcow2test.Image("", "")
	header, err := Read(bytes.NewReader(image))
	require.NoError(t, err)
	assert.ErrorContains(t, header.Rename(memory(image), "base"), "no backing file")

	image[atIncompatible+7] = externalDataBit
	_, err = Read(bytes.NewReader(image))
	assert.ErrorIs(t, err, ErrExternalData)

	image = qcow2test.Image("base", "raw")
	header, err = Read(bytes.NewReader(image))
	require.NoError(t, err)
	assert.ErrorContains(t, header.Rename(memory(image), strings.Repeat("x", maxNameLength+1)), "does not fit")
}

func TestADamagedHeaderNeverLeadsToAWritePastItself(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		image := append(qcow2test.Image("base", "raw"), make([]byte, 1<<maxClusterBits)...)
		for range rapid.IntRange(1, 4).Draw(t, "flips") {
			image[rapid.IntRange(4, 120).Draw(t, "at")] = rapid.Byte().Draw(t, "value")
		}
		header, err := Read(bytes.NewReader(image))
		if err != nil {
			return
		}
		rest := bytes.Clone(image[header.clusterSize:])
		_ = header.Rename(memory(image), strings.Repeat("x", 600))
		require.True(t, bytes.Equal(rest, image[header.clusterSize:]))
	})
}
