// Package s3test gives a test a real S3 server, versitygw, behind a proxy on
// 127.0.0.1 that can break in chosen ways.
package s3test

import (
	"context"
	"crypto/rand"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/process"
)

// The keys that every server accepts.
const (
	AccessKey = "SYNVAULTTESTACCESSKEY"
	SecretKey = "synvault-test-secret-7c1e94b2"
)

// Env is what a program needs to use a server, and no other.
func Env() []string {
	return []string{"AWS_ACCESS_KEY_ID=" + AccessKey, "AWS_SECRET_ACCESS_KEY=" + SecretKey, "AWS_EC2_METADATA_DISABLED=true"}
}

// Server is a running S3 server. Its URL leads through the proxy.
type Server struct {
	*Proxy
	// Client reaches the server whatever the proxy does.
	Client *s3.Client
	// Dir holds a folder for each bucket, and in it a file for each object.
	Dir string
}

// Program returns the path of versitygw, which it builds if need be.
var Program = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("VERSITYGW_BINARY"); path != "" {
		return path, nil
	}
	build := exec.Command("go", "tool", "-n", "versitygw")
	build.Env = append(os.Environ(), "CGO_ENABLED=0") // as for the lab, so that it is compiled once
	path, err := build.Output()
	return strings.TrimSpace(string(path)), err
})

// Start runs a server until the test ends.
func Start(t testing.TB) *Server {
	t.Helper()
	program, err := Program()
	require.NoError(t, err, "build versitygw")
	// Not t.TempDir, which can be too long for a socket's name.
	home, err := os.MkdirTemp("", "s3")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(home)) })
	// A socket, since a port that was free a moment ago may not be now.
	socket, objects, versions := filepath.Join(home, "socket"), filepath.Join(home, "objects"), filepath.Join(home, "versions")
	require.NoError(t, os.Mkdir(objects, 0o700))
	require.NoError(t, os.Mkdir(versions, 0o700))

	output, err := process.Command{Argv: []string{
		program, "--port", socket, "--access", AccessKey, "--secret", SecretKey, "--quiet", "--keep-alive",
		"posix", "--versioning-dir", versions, objects,
	}}.Stream(context.Background())
	require.NoError(t, err)
	t.Cleanup(func() { _ = output.Close() })
	require.Eventually(t, func() bool {
		conn, err := net.Dial("unix", socket)
		return err == nil && conn.Close() == nil
	}, 2*time.Minute, 10*time.Millisecond, "versitygw did not start")

	return &Server{Proxy: newProxy(t, socket), Dir: objects, Client: s3.New(s3.Options{
		BaseEndpoint: &newProxy(t, socket).URL,
		UsePathStyle: true,
		Region:       "us-east-1",
		Credentials:  credentials.NewStaticCredentialsProvider(AccessKey, SecretKey, ""),
	})}
}

// Location returns what a user would write for a bucket, or "bucket/prefix".
func (s *Server) Location(bucket string) string { return "s3://" + bucket + "?endpoint=" + s.URL }

// Bucket makes a bucket without versions and returns its name.
func (s *Server) Bucket(t testing.TB) string { return s.create(t, false) }

// LockedBucket makes a bucket with versions and Object Lock. It locks new
// objects by itself if defaultDays is not 0.
func (s *Server) LockedBucket(t testing.TB, defaultDays int32) string {
	t.Helper()
	bucket := s.create(t, true)
	if defaultDays > 0 {
		_, err := s.Client.PutObjectLockConfiguration(t.Context(), &s3.PutObjectLockConfigurationInput{
			Bucket: &bucket,
			ObjectLockConfiguration: &types.ObjectLockConfiguration{
				ObjectLockEnabled: types.ObjectLockEnabledEnabled,
				Rule:              &types.ObjectLockRule{DefaultRetention: &types.DefaultRetention{Mode: types.ObjectLockRetentionModeCompliance, Days: &defaultDays}},
			},
		})
		require.NoError(t, err)
	}
	return bucket
}

func (s *Server) create(t testing.TB, lock bool) string {
	t.Helper()
	bucket := "b" + strings.ToLower(rand.Text()[:12])
	_, err := s.Client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: &bucket, ObjectLockEnabledForBucket: &lock})
	require.NoError(t, err)
	return bucket
}

// OpenUploads returns the keys of a bucket's unfinished uploads.
func (s *Server) OpenUploads(t testing.TB, bucket string) (keys []string) {
	t.Helper()
	listed, err := s.Client.ListMultipartUploads(t.Context(), &s3.ListMultipartUploadsInput{Bucket: &bucket})
	require.NoError(t, err)
	for _, upload := range listed.Uploads {
		keys = append(keys, *upload.Key)
	}
	return keys
}

// Versions returns a key for each version and each delete marker in a bucket.
func (s *Server) Versions(t testing.TB, bucket string) (keys []string) {
	t.Helper()
	listed, err := s.Client.ListObjectVersions(t.Context(), &s3.ListObjectVersionsInput{Bucket: &bucket})
	require.NoError(t, err)
	for _, version := range listed.Versions {
		keys = append(keys, *version.Key)
	}
	for _, marker := range listed.DeleteMarkers {
		keys = append(keys, *marker.Key)
	}
	return keys
}

// Hide deletes an object as most tools do, which in a bucket with versions
// only puts a delete marker over it.
func (s *Server) Hide(t testing.TB, bucket, key string) {
	t.Helper()
	_, err := s.Client.DeleteObject(t.Context(), &s3.DeleteObjectInput{Bucket: &bucket, Key: &key})
	require.NoError(t, err)
}
