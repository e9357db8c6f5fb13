package digest_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"io"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/synvault/synvault/internal/digest"
	"github.com/synvault/synvault/internal/objectstore/storetest"
)

func TestSectionsRejoinToTheSource(t *testing.T) {
	all := storetest.Random(3 << 20)
	rapid.Check(t, func(t *rapid.T) {
		source := all[:min(len(all), max(0, rapid.IntRange(0, 3).Draw(t, "MiB")<<20+rapid.IntRange(-2, 2).Draw(t, "odd")))]
		limit := rapid.Int64Range(100_000, 2<<20).Draw(t, "limit")
		r := digest.NewReader(iotest.DataErrReader(bytes.NewReader(source)))
		defer r.Close()

		for rest := source; r.Wait() == nil; {
			var got bytes.Buffer
			section := r.Limit(limit)
			_, err := section.WriteTo(&got)
			require.NoError(t, err)
			want := rest[:min(int64(len(rest)), limit)]
			require.True(t, bytes.Equal(want, got.Bytes()))
			require.Equal(t, crc32.Checksum(want, digest.Castagnoli), section.CRC32C)
			rest = rest[len(want):]
		}
		size, sum := r.Sum()
		require.EqualValues(t, len(source), size)
		require.Equal(t, fmt.Sprintf("%x", sha256.Sum256(source)), sum)
	})
}

func TestABrokenSourceIsNotAnEnd(t *testing.T) {
	r := digest.NewReader(io.MultiReader(bytes.NewReader([]byte("half")), iotest.ErrReader(io.ErrUnexpectedEOF)))
	defer r.Close()
	_, err := io.ReadAll(r)
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	_, sum := r.Sum()
	require.Empty(t, sum)
}
