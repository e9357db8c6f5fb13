package codec

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"filippo.io/age"
	"filippo.io/age/armor"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/synvault/synvault/pkg/events"
)

const (
	privatePrefix     = "AGE-SECRET-KEY-"
	publicPrefix      = "age1"
	postQuantumPrefix = "age1pq1"
)

// GenerateKey returns a new private key as age-keygen would write it, and its
// public key. It is X25519, which every release of age can read.
func GenerateKey() (keyFile []byte, recipient string, err error) {
	identity, err := age.GenerateX25519Identity() //nolint:staticcheck // the age that distributions ship reads no other kind
	if err != nil {
		return nil, "", fmt.Errorf("generate a key: %w", err)
	}
	recipient = identity.Recipient().String()
	return fmt.Appendf(nil, "# Without this key, the backups that were made with it cannot be restored.\n# public key: %s\n%s\n", recipient, identity), recipient, nil
}

// ParseIdentities reads the private keys in a key file, which may have been
// through an editor or a password manager. No error quotes the file.
func ParseIdentities(keyFile []byte) ([]age.Identity, error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), keyFile)
	if err != nil {
		return nil, events.Errorf(events.CodeWrongKey, "the key file is not text: %w", err)
	}
	var keys []string
	for word := range strings.FieldsSeq(string(decoded)) {
		if word = strings.ToUpper(word); strings.HasPrefix(word, privatePrefix) {
			keys = append(keys, word)
		}
	}
	if len(keys) == 0 {
		return nil, events.Errorf(events.CodeWrongKey, "the key file holds no private key, which starts with %s: %s", privatePrefix, keyFileHint(decoded))
	}
	identities, err := age.ParseIdentities(strings.NewReader(strings.Join(keys, "\n")))
	if err != nil {
		return nil, events.Errorf(events.CodeWrongKey, "the private key in the key file is cut short or mistyped; compare it with another copy")
	}
	return identities, nil
}

func keyFileHint(text []byte) string {
	switch {
	case bytes.HasPrefix(text, []byte("age-encryption.org/")), bytes.Contains(text, []byte(armor.Header)):
		return "it is itself encrypted, so open it with age --decrypt first"
	case bytes.Contains(text, []byte(publicPrefix)):
		return "it holds only the public key, which cannot decrypt"
	default:
		return "give the file that --key-out or age-keygen wrote"
	}
}

// CheckRecipient refuses, without quoting it, what is not an age public key,
// and keys that cannot share a stream.
func CheckRecipient(recipients ...string) error {
	if len(recipients) == 0 {
		return nil
	}
	_, err := parseRecipients(recipients)
	return err
}

func parseRecipient(text string) (recipient age.Recipient, err error) {
	switch {
	case strings.Contains(strings.ToUpper(text), privatePrefix):
		return nil, events.Errorf(events.CodeInvalid, "the recipient is a private key: keep that to yourself and give its public key, which age-keygen -y prints")
	case strings.HasPrefix(text, postQuantumPrefix):
		recipient, err = age.ParseHybridRecipient(text)
	default:
		recipient, err = age.ParseX25519Recipient(text) //nolint:staticcheck // most keys are of this kind
	}
	if err != nil {
		return nil, events.Errorf(events.CodeInvalid, "the recipient is not an age public key: give all of one that starts with %s, or make a key with --key-out", publicPrefix)
	}
	return recipient, nil
}

func parseRecipients(texts []string) ([]age.Recipient, error) {
	recipients := make([]age.Recipient, len(texts))
	for i, text := range texts {
		var err error
		if recipients[i], err = parseRecipient(text); err != nil {
			return nil, err
		}
	}
	if _, err := age.Encrypt(io.Discard, recipients...); err != nil {
		return nil, events.Errorf(events.CodeInvalid, "these recipients cannot be used together: %w", err)
	}
	return recipients, nil
}
