package location

import (
	"cmp"
	"os"
	"strings"

	"github.com/synvault/synvault/pkg/events"
)

// Credentials are the keys to a bucket.
type Credentials struct {
	AccessKeyID     string `json:"access_key_id"`
	SecretAccessKey string `json:"secret_access_key"`
	SessionToken    string `json:"session_token,omitempty"`
}

// String keeps the keys out of whatever prints them.
func (Credentials) String() string { return "(hidden)" }

// CredentialsFromEnv returns the keys in the usual AWS variables, or nil if
// there are none.
func CredentialsFromEnv() *Credentials {
	c := Credentials{
		AccessKeyID:     env("AWS_ACCESS_KEY_ID"),
		SecretAccessKey: env("AWS_SECRET_ACCESS_KEY"),
		SessionToken:    env("AWS_SESSION_TOKEN"),
	}
	if c == (Credentials{}) {
		return nil
	}
	return &c
}

// WithEnv writes the endpoint and region in the usual AWS variables into an S3
// location that names none, so that it means the same to every process.
func (l Location) WithEnv() (Location, error) {
	if l.Kind != events.RepositoryS3 {
		return l, nil
	}
	options := l.options()
	for name, value := range map[string]string{
		"endpoint": cmp.Or(env("AWS_ENDPOINT_URL_S3"), env("AWS_ENDPOINT_URL")),
		"region":   cmp.Or(env("AWS_REGION"), env("AWS_DEFAULT_REGION")),
	} {
		if value != "" && !options.Has(name) {
			options.Set(name, value)
		}
	}
	return Parse(l.with(options).String())
}

// env drops the line ending that a file of variables from Windows leaves behind.
func env(name string) string { return strings.TrimSpace(os.Getenv(name)) }
