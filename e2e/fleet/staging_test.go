package fleet_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/e2e/s3test"
	"github.com/synvault/synvault/internal/app"
)

func TestThePolicyInTheManualKeepsAHostToItsOwnStaging(t *testing.T) {
	const secret = "the-hosts-own-secret"
	users := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(users, "users.json"),
		fmt.Appendf(nil, `{"accessAccounts": {"kvm2": {"access": "kvm2", "secret": %q, "role": "user"}}}`, secret), 0o600))
	t.Setenv("VGW_IAM_DIR", users)
	store := s3test.Start(t)
	bucket := store.Bucket(t)
	policy := strings.ReplaceAll(harness.Blocks(t, "docs/fleet.md", "json")[0], "synvault-staging", bucket)
	_, err := store.Client.PutBucketPolicy(t.Context(), &s3.PutBucketPolicyInput{Bucket: &bucket, Policy: &policy})
	require.NoError(t, err)

	c := central{Host: harness.New(t, `host = "central"`)}
	c.openWith(store.Location(bucket))
	c.Env = s3test.Env()
	c.Serve()
	c.Env = []string{"AWS_ACCESS_KEY_ID=kvm2", "AWS_SECRET_ACCESS_KEY=" + secret}
	kvm2 := addHost(c.Host, "kvm2", "--staging-keys")
	kvm2.Source("data", "echo data")
	join(c.Host, kvm2)
	assert.Empty(t, c.JSON[app.Task]("backup", "cmd:data@kvm2", "--to", "repo").Warnings)
	assert.Empty(t, c.JSON[app.Task]("drill", "data").Warnings)

	other := "kvm3/task/00000001"
	_, err = store.Client.PutObject(t.Context(), &s3.PutObjectInput{Bucket: &bucket, Key: &other, Body: strings.NewReader("private")})
	require.NoError(t, err)
	asHost := func(o *s3.Options) { o.Credentials = credentials.NewStaticCredentialsProvider("kvm2", secret, "") }
	_, err = store.Client.GetObject(t.Context(), &s3.GetObjectInput{Bucket: &bucket, Key: &other}, asHost)
	assert.ErrorContains(t, err, "AccessDenied")
	_, err = store.Client.DeleteObject(t.Context(), &s3.DeleteObjectInput{Bucket: &bucket, Key: &other}, asHost)
	assert.ErrorContains(t, err, "AccessDenied")
}
