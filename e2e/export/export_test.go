//go:build !lab

package export

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/e2e/s3test"
	"github.com/synvault/synvault/internal/codec"
	"github.com/synvault/synvault/internal/export/sample"
	"github.com/synvault/synvault/internal/export/streamtest"
	"github.com/synvault/synvault/internal/location"
	"github.com/synvault/synvault/internal/process"
	"github.com/synvault/synvault/pkg/events"
)

func TestEveryPointOfEveryRecordedZvol(t *testing.T) {
	t.Parallel()
	chains, err := sample.Chains(os.DirFS(testdata()))
	require.NoError(t, err)
	points := []point{{}, {}, {}}
	for name, chain := range chains {
		for i, snapshot := range chain {
			points[i]["tank/web/"+name] = snapshot.Stream
		}
	}
	r := newRig(t, points...)
	for name, chain := range chains {
		for i, snapshot := range chain {
			assert.Equal(t, snapshot.SHA256, harness.Digest(t, export(r.Host, string(r.manifests[i].RunID), "--disk", name)), "%s at %d", name, i)
		}
	}
	assert.Empty(t, r.Try("verify").Stderr)
}

func TestAFileComesOutOfTheSampleDiskWithNoServer(t *testing.T) {
	t.Parallel()
	const debugfs = "/sbin/debugfs" // only root has it on the PATH
	harness.Need(t, debugfs)
	h := harness.New(t)
	want, err := sample.Write(t.Context(), h.Path("repository"))
	require.NoError(t, err)
	h.Run("repo", "add", "found", h.Path("repository"), "--existing")
	h.Env = []string{"PATH="} // there is no program that could help it
	image := export(h, sample.Job)
	assert.Equal(t, want, harness.Digest(t, image))
	assert.Less(t, allocated(t, image), int64(2<<20))

	notes, err := process.Command{Argv: []string{debugfs, "-R", "cat /notes.txt", image}}.Run(t.Context())
	require.NoError(t, err)
	assert.Contains(t, string(notes), "Wednesday: the disk grew.")

	assert.Contains(t, h.Fail("export", sample.Job, "--output", image), "already exists")
	assert.Equal(t, want, harness.Digest(t, image))
}

func TestFromAnEncryptedBucket(t *testing.T) {
	t.Parallel()
	h, s3, chain := harness.New(t), s3test.Start(t), recorded(t, "zstd-8K")
	h.Env = s3test.Env()
	var recipient string
	for _, name := range []string{"wrong.key", "right.key"} {
		key, public, err := codec.GenerateKey()
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(h.Path(name), key, 0o600))
		recipient = public
	}
	bucket := s3.Location(s3.Bucket(t))
	opened, err := location.Open(t.Context(), location.Request{
		Repository:  events.Repository{Location: bucket},
		Credentials: &location.Credentials{AccessKeyID: s3test.AccessKey, SecretAccessKey: s3test.SecretKey},
	})
	require.NoError(t, err)
	fill(t, opened.Store, events.Encoding{Compressed: true, Recipients: []string{recipient}}, nil, pointsOf(chain)...)
	h.Serve()
	h.Run("repo", "add", "found", bucket, "--existing")

	assert.Contains(t, refused(h, badUsage, sample.Job), "--identity")
	assert.Contains(t, refused(h, badUsage, sample.Job, "--identity", "wrong.key"), "wrong key")
	assert.Contains(t, h.Fail("export", sample.Job, "--identity", "wrong.key", "--output", "-"), "wrong key")
	assert.Equal(t, chain[2].SHA256, harness.Digest(t, export(h, sample.Job, "--identity", "right.key")))
	assert.Equal(t, chain[2].SHA256, sum(h.Run("export", sample.Job, "--identity", "right.key", "--output", "-")))
	h.Run("verify")
}

func TestTheImageAsADownload(t *testing.T) {
	t.Parallel()
	chain := recorded(t, "lzjb-4K")
	r := newRig(t, pointsOf(chain)...)
	post := func(token, body string) (int, string) {
		answer := r.server.Send(http.MethodPost, "/v1/backup/download/disk", body, "Authorization", "Bearer "+r.Token(token), "Content-Type", "application/json")
		return answer.Status, answer.Body
	}

	status, image := post("token", `{"restore_point_id": "web"}`)
	assert.Equal(t, http.StatusOK, status)
	assert.Equal(t, chain[2].SHA256, sum(image))
	status, problem := post("token", `{"restore_point_id": "web", "disk": "vdz"}`)
	assert.Equal(t, http.StatusBadRequest, status)
	assert.Contains(t, problem, zvol)
	status, _ = post("token-read-only", `{"restore_point_id": "web"}`)
	assert.Equal(t, http.StatusForbidden, status)

	scratch, err := filepath.Glob(filepath.Join(r.State(), "export-*"))
	require.NoError(t, err)
	assert.Empty(t, scratch)
	// The scratch file loses its name at once, but takes room for as long as it is open.
	descriptors := fmt.Sprintf("/proc/%d/fd", r.server.PID())
	harness.Wait(t, "the server to close its scratch file", func() bool {
		open, err := os.ReadDir(descriptors)
		require.NoError(t, err)
		return !slices.ContainsFunc(open, func(link os.DirEntry) bool {
			target, _ := os.Readlink(filepath.Join(descriptors, link.Name())) // it may have been closed since
			return strings.Contains(target, "export-")
		})
	})
}

func TestHolesStayHolesAndFreedSpaceBecomesOne(t *testing.T) {
	t.Parallel()
	const size, mib = 1 << 40, 1 << 20
	data := bytes.Repeat([]byte("data"), mib/4)
	r := newRig(t,
		point{zvol: streamtest.Build(streamtest.Options{GUID: 1}, func(w *streamtest.Writer) {
			for _, offset := range []int64{0, mib, 5 << 30, size - mib} {
				w.Write(offset, data)
			}
			w.Resize(size)
		})},
		point{zvol: streamtest.Build(streamtest.Options{GUID: 2, FromGUID: 1}, func(w *streamtest.Writer) {
			w.Write(0, make([]byte, mib))
			w.Free(mib, size-2*mib)
		})})
	image := export(r.Host, sample.Job)
	assert.InDelta(t, mib, allocated(t, image), mib/2)

	file, err := os.Open(image)
	require.NoError(t, err)
	defer file.Close()
	tail, err := io.ReadAll(io.NewSectionReader(file, size-mib, 2*mib))
	require.NoError(t, err)
	assert.Equal(t, sum(data), sum(tail))
}

func TestChoosingADisk(t *testing.T) {
	t.Parallel()
	system, data := recorded(t, "lz4-16K")[0], recorded(t, "gzip-32K")[0]
	disk := func(target, dataset, file, format string) events.Disk {
		return events.Disk{Target: target, Images: []events.Image{{DatasetPath: events.DatasetPath{Dataset: dataset, Path: file}, Format: format}}}
	}
	vm := &events.VM{Name: "web", Disks: []events.Disk{
		disk("vda", "tank/web/a/disk", "", "raw"), disk("vdb", "tank/web/b/disk", "", "qcow2"),
		disk("vdc", "tank/web", "scratch.img", "raw"), disk("vdd", "tank/web/secret", "", "raw"),
	}}
	r := prepare(t, events.Encoding{}, vm, point{
		"tank/web": load(t, "filesystem"), "tank/web/secret": load(t, "encrypted"),
		"tank/web/a/disk": system.Stream, "tank/web/b/disk": data.Stream, "tank/web/spare": data.Stream,
	}).adopt()

	for name, want := range map[string]string{"vda": system.SHA256, "tank/web/b/disk": data.SHA256, "spare": data.SHA256} {
		assert.Equal(t, want, harness.Digest(t, export(r.Host, sample.Job, "--disk", name)), name)
	}
	const choices = "vda (tank/web/a/disk), vdb (tank/web/b/disk), vdc (tank/web/scratch.img), vdd (tank/web/secret), tank/web/spare"
	for name, want := range map[string]string{
		"":         "choose one with --disk: " + choices,
		"vdz":      `no disk "vdz"; choose from: ` + choices,
		"disk":     "any of tank/web/a/disk, tank/web/b/disk",
		"vdb":      "`--disk tank/web/b/disk` exports that as it is",
		"vdc":      "in the filesystem tank/web, and only a zvol can be exported; use `synvault restore`",
		"vdd":      "encrypted by ZFS, and nothing else can decrypt it; use `synvault restore`",
		"tank/web": "is a filesystem, and only a zvol can be exported; use `synvault restore`",
		"web":      "is a filesystem",
	} {
		assert.Contains(t, refused(r.Host, badUsage, sample.Job, "--disk", name), want)
	}
	assert.Empty(t, r.Try("verify").Stderr)
}

func TestPointsWithNoDiskAreLeftToRestore(t *testing.T) {
	t.Parallel()
	r := prepare(t, events.Encoding{}, nil, point{"tank/web": load(t, "filesystem")})
	r.Source("db", "echo dump")
	r.adopt().Run("backup", "cmd:db", "--to", t.TempDir())
	assert.Contains(t, refused(r.Host, badUsage, sample.Job), "holds only filesystems, and only a zvol can be exported; use `synvault restore`")
	assert.Contains(t, refused(r.Host, badUsage, "db"), "cmd:db has no disk to export; use `synvault restore`")
}
