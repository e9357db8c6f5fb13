// Package seal lets a secret cross the bus and rest in the log, readable only by
// the service that needs it.
package seal

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"filippo.io/age"
)

// Key opens what was sealed to its recipient.
type Key struct{ identity *age.HybridIdentity }

// NewKey makes a key.
func NewKey() (Key, error) {
	identity, err := age.GenerateHybridIdentity()
	return Key{identity}, err
}

// ParseKey reads what [Key.Secret] returned.
func ParseKey(text string) (Key, error) {
	identity, err := age.ParseHybridIdentity(strings.TrimSpace(text))
	if err != nil {
		return Key{}, errors.New("it is not an age key")
	}
	return Key{identity}, nil
}

// Secret returns the private key as text.
func (k Key) Secret() string { return k.identity.String() }

// Recipient returns the public key.
func (k Key) Recipient() string { return k.identity.Recipient().String() }

// Open returns the secret that was sealed.
func (k Key) Open(sealed []byte) ([]byte, error) {
	secret, err := age.Decrypt(bytes.NewReader(sealed), k.identity)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(secret)
}

// To seals a secret to a public key.
func To(recipient string, secret []byte) ([]byte, error) {
	key, err := age.ParseHybridRecipient(recipient)
	if err != nil {
		return nil, fmt.Errorf("seal a secret: %w", err)
	}
	sealed, err := age.EncryptReader(bytes.NewReader(secret), key)
	if err != nil {
		return nil, fmt.Errorf("seal a secret: %w", err)
	}
	return io.ReadAll(sealed)
}
