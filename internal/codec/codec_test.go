package codec_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"filippo.io/age"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/synvault/synvault/internal/codec"
	"github.com/synvault/synvault/internal/objectstore/storetest"
	"github.com/synvault/synvault/pkg/events"
)

type key struct {
	file       []byte
	recipient  string
	identities []age.Identity
}

func newKey(t *testing.T) key {
	file, recipient, err := codec.GenerateKey()
	require.NoError(t, err)
	identities, err := codec.ParseIdentities(file)
	require.NoError(t, err)
	return key{file, recipient, identities}
}

func (k key) both() events.Encoding {
	return events.Encoding{Compressed: true, Recipients: []string{k.recipient}}
}

func (k key) encodings() []events.Encoding {
	return []events.Encoding{{}, {Compressed: true}, {Recipients: []string{k.recipient}}, k.both()}
}

func drain(r io.ReadCloser, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

func encode(t *testing.T, data []byte, enc events.Encoding) []byte {
	stored, err := drain(codec.Encode(iotest.DataErrReader(bytes.NewReader(data)), enc))
	require.NoError(t, err)
	return stored
}

func TestRoundTrip(t *testing.T) {
	k := newKey(t)
	for _, data := range [][]byte{nil, {1}, storetest.Random(64 << 10), storetest.Random(256 << 10), storetest.Random(5<<20 + 1), make([]byte, 20<<20)} {
		for _, enc := range k.encodings() {
			got, err := drain(codec.Decode(bytes.NewReader(encode(t, data, enc)), enc, k.identities))
			require.NoError(t, err)
			assert.True(t, bytes.Equal(data, got), "%d bytes as %q", len(data), enc.Suffix())
		}
	}
}

func TestStockProgramsOpenIt(t *testing.T) {
	k := newKey(t)
	keyFile := filepath.Join(t.TempDir(), "key")
	require.NoError(t, os.WriteFile(keyFile, k.file, 0o600))
	for _, data := range [][]byte{nil, bytes.Repeat(storetest.Random(1000), 3000)} {
		stream := encode(t, data, k.both())
		assert.Less(t, len(stream), 30_000)
		for _, cmd := range []*exec.Cmd{exec.Command("age", "-d", "-i", keyFile), exec.Command("zstd", "-d")} {
			var err error
			cmd.Stdin = bytes.NewReader(stream)
			stream, err = cmd.Output()
			require.NoError(t, err)
		}
		assert.True(t, bytes.Equal(data, stream))
	}
}

func TestSourceErrorsComeOutUnchanged(t *testing.T) {
	k, data := newKey(t), storetest.Random(3<<20)
	for _, failure := range []error{errors.New("exit status 1"), io.ErrUnexpectedEOF} {
		failing := func(data []byte) io.Reader { return io.MultiReader(bytes.NewReader(data), iotest.ErrReader(failure)) }
		for _, enc := range k.encodings() {
			_, err := drain(codec.Encode(failing(data), enc))
			assert.Same(t, failure, err)
			stored := encode(t, data, enc)
			for _, n := range []int{0, len(stored) / 2, len(stored)} {
				_, err = drain(codec.Decode(failing(stored[:n]), enc, k.identities))
				assert.Same(t, failure, err, "after %d bytes of %q", n, enc.Suffix())
			}
		}
	}
}

func TestDamageIsNamed(t *testing.T) {
	k := newKey(t)
	for _, enc := range k.encodings()[1:] {
		stored := encode(t, storetest.Random(1<<20), enc)
		flipped := bytes.Clone(stored)
		flipped[len(flipped)/2] ^= 1
		for _, bad := range [][]byte{flipped, stored[:len(stored)-1], append(stored, "trailing"...)} {
			_, err := drain(codec.Decode(bytes.NewReader(bad), enc, k.identities))
			assert.Equal(t, events.CodeDamaged, events.CodeOf(err), "%q: %v", enc.Suffix(), err)
		}
	}
}

func TestMissingAndWrongKeyNameTheRightOne(t *testing.T) {
	k := newKey(t)
	stored := encode(t, storetest.Random(3<<20), k.both())
	for code, identities := range map[events.Code][]age.Identity{events.CodeKeyRequired: nil, events.CodeWrongKey: newKey(t).identities} {
		_, err := codec.Decode(bytes.NewReader(stored), k.both(), identities)
		assert.Equal(t, code, events.CodeOf(err))
		assert.ErrorContains(t, err, k.recipient)
	}
}

func TestReadsOnlyALittleAheadAndClosesMidway(t *testing.T) {
	source := bytes.NewReader(storetest.Random(48 << 20))
	r, err := codec.Encode(source, newKey(t).both())
	require.NoError(t, err)
	_, err = r.Read(make([]byte, 1))
	require.NoError(t, err)
	require.NoError(t, r.Close())
	assert.Greater(t, source.Len(), 24<<20)
}

func TestKeyFilesAsPeopleSaveThem(t *testing.T) {
	k := newKey(t)
	crlf := strings.ReplaceAll(string(k.file), "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	require.NoError(t, err)
	bare := k.identities[0].(*age.X25519Identity).String()
	for _, text := range []string{crlf, utf16, "\ufeff" + bare, "  " + bare + " \n\n", strings.ToLower(bare), strings.ReplaceAll(string(k.file), "\n", " ")} {
		identities, err := codec.ParseIdentities([]byte(text))
		require.NoError(t, err)
		assert.Equal(t, k.identities, identities)
	}

	for text, want := range map[string]string{"": "no private key", k.recipient: "only the public key", bare[:60]: "cut short", "age-encryption.org/v1\n": "itself encrypted"} {
		_, err := codec.ParseIdentities([]byte(text))
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), bare[20:40])
	}
}

func TestCheckRecipient(t *testing.T) {
	k := newKey(t)
	hybrid, err := age.GenerateHybridIdentity()
	require.NoError(t, err)
	assert.NoError(t, codec.CheckRecipient(k.recipient))
	assert.NoError(t, codec.CheckRecipient(hybrid.Recipient().String()))
	assert.ErrorContains(t, codec.CheckRecipient(k.recipient, hybrid.Recipient().String()), "together")

	private := k.identities[0].(*age.X25519Identity).String()
	for _, text := range []string{"", k.recipient[:40], "ssh-ed25519 AAAA", private, k.recipient + "\n" + private} {
		err := codec.CheckRecipient(text)
		require.Equal(t, events.CodeInvalid, events.CodeOf(err), text)
		assert.NotContains(t, err.Error(), private[20:40])
	}
}
