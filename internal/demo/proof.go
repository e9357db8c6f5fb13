package demo

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
)

// Proof is something that the demo brought back and found to be right.
type Proof struct {
	What   string `json:"what"`
	SHA256 string `json:"sha256,omitempty"`
}

// prove checks that a file has the digest that its original had.
func (d *demo) prove(what, path, want string) (Proof, error) {
	got, err := sumOf(path)
	if err == nil && got != want {
		err = fmt.Errorf("%s has SHA-256 %s, and the original had %s", what, got, want)
	}
	if err == nil {
		d.say("Equal: %s has SHA-256 %s.", what, got)
	}
	return Proof{What: what, SHA256: got}, err
}

func sumOf(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}
