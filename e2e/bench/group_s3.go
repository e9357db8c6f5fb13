package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"path/filepath"
	"time"

	"github.com/synvault/synvault/e2e/s3test"
)

const requestDelay = 50 * time.Millisecond

func init() {
	groups["s3"] = withS3(backupToS3, restoreFromS3)
	groups["delay"] = withS3(delayedS3)
}

// s3Race is a race on a server at an address. Its input is half of -size.
type s3Race func(ctx context.Context, r *rig, address, input string) error

// withS3 runs races while versitygw serves the folders in $BUCKETS.
func withS3(races ...s3Race) func(context.Context, *rig) error {
	return func(ctx context.Context, r *rig) error {
		program, err := s3test.Program()
		if err != nil {
			return fmt.Errorf("build versitygw: %w", err)
		}
		input, err := r.random(r.size / 2)
		if err != nil {
			return err
		}
		sh, err := r.with(append(s3test.Env(), "VERSITYGW="+program)...).newShell(r.dir, "")
		if err != nil {
			return err
		}
		stop, err := sh.serve(ctx, `mkdir buckets; exec "$VERSITYGW" --port "$ADDRESS" --access "$AWS_ACCESS_KEY_ID" --secret "$AWS_SECRET_ACCESS_KEY" --quiet --keep-alive posix buckets`, `curl -sS "http://$ADDRESS"`)
		if err != nil {
			return err
		}
		defer stop()
		r = r.with(append(s3test.Env(), "BUCKETS="+filepath.Join(sh.dir, "buckets"), "S3=http://"+sh.address)...)
		for _, race := range races {
			if err := race(ctx, r, sh.address, input); err != nil {
				return err
			}
		}
		return nil
	}
}

// Each entrant's bucket is named after its folder, and ./repo leads to it.
const (
	bucket     = `bucket-${PWD##*/}`
	makeBucket = `mkdir "$BUCKETS/` + bucket + `"; ln -s "$BUCKETS/` + bucket + `" repo; `
)

// addBucketJob is [addJob] in the entrant's bucket.
func addBucketJob(endpoint string) string {
	return makeBucket + addJob(`"s3://`+bucket+`?endpoint=`+endpoint+`"`)
}

func backupsToBucket(name, endpoint string) []entrant {
	return backups(name, addBucketJob(endpoint), "")
}

func restoresFromBucket(name, endpoint string) []entrant {
	return withPoint(name, addBucketJob(endpoint)).through(restoreToPipe)
}

// bareUpload does only what a backup to a locked bucket must: one SHA-256, and a
// multipart upload with the MD5 of each part. Its parts are cut beforehand.
var bareUpload = entrant{
	name: "curl and openssl alone", setUp: makeBucket + `split -b 64M -a 4 --numeric-suffixes=1 "$INPUT" part`,
	before: `cat part* >/dev/null`, after: `cmp repo/data "$INPUT"; rm repo/data`,
	timed: `s3() {
			curl -fsS --aws-sigv4 aws:amz:us-east-1:s3 -u "$AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY" \
				-H 'x-amz-content-sha256: UNSIGNED-PAYLOAD' "$S3/` + bucket + `/data?$1" "${@:2}"
		}
		send() {
			s3 "partNumber=$((10#${1#part}))&uploadId=$ID" -T "$1" -H "Content-MD5: $(openssl md5 -binary "$1" | base64)" \
				-w "<Part><PartNumber>$((10#${1#part}))</PartNumber><ETag>%header{etag}</ETag></Part>" >"sent-$1"
		}
		openssl dgst -sha256 "$INPUT" &
		ID=$(s3 uploads= -X POST | grep -oP '(?<=<UploadId>)[^<]+'); export ID; export -f s3 send
		ls part* | xargs -P 4 -n 1 bash -c 'send "$0"'
		s3 "uploadId=$ID" --data-binary "<CompleteMultipartUpload>$(cat sent-*)</CompleteMultipartUpload>"; wait`,
}

func backupToS3(ctx context.Context, r *rig, _, input string) error {
	rclone := entrant{name: "rclone rcat", setUp: makeBucket, after: `cmp repo/data "$INPUT"; rm repo/data`,
		timed: `cat "$INPUT" | rclone rcat --s3-provider Other --s3-env-auth --s3-endpoint "$S3" --s3-no-check-bucket ":s3:` + bucket + `/data"`}
	return r.run(ctx, race{
		title: fmt.Sprintf("Backup of %s of random bytes to S3 on loopback", r.size/2),
		input: input,
		ours:  backupsToBucket("", "$S3"),
		goals: []goal{{rivals: []entrant{rclone}, speed: 2}, {rivals: []entrant{bareUpload}}},
	})
}

func restoreFromS3(ctx context.Context, r *rig, _, input string) error {
	const there = `export RESTIC_REPOSITORY="s3:$S3/` + bucket + `"; `
	restic := entrant{name: "restic", setUp: makeBucket + there + "restic init; " + resticBackup, before: warm, timed: there + resticRestore}
	return r.run(ctx, race{
		title: fmt.Sprintf("Restore of %s from S3 on loopback, verified", r.size/2),
		input: input,
		ours:  restoresFromBucket("", "$S3"),
		goals: []goal{{rivals: []entrant{restic}, speed: 2}},
	})
}

// delayedS3 sends both entrants through a proxy, so that only the delay differs.
func delayedS3(ctx context.Context, r *rig, address, input string) error {
	near, far := delaying(address, 0), delaying(address, requestDelay)
	defer near.Close()
	defer far.Close()
	for _, transfer := range []struct {
		title    string
		entrants func(name, endpoint string) []entrant
	}{{"Backup of %s to S3", backupsToBucket}, {"Restore of %s from S3", restoresFromBucket}} {
		err := r.run(ctx, race{
			title: fmt.Sprintf(transfer.title+" with %s added to each request", r.size/2, requestDelay),
			input: input,
			ours:  transfer.entrants("with the delay", far.URL),
			goals: []goal{{rivals: transfer.entrants("without it", near.URL), paired: true, speed: 0.8}},
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func delaying(address string, delay time.Duration) *httptest.Server {
	// The Host header is signed, so it stays as it is.
	server := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", address }}
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(delay)
		server.ServeHTTP(w, r)
	}))
}
