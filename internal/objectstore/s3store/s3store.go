// Package s3store keeps objects in a bucket of S3 or of a server that speaks it.
package s3store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/logging"

	"github.com/synvault/synvault/internal/objectstore"
	"github.com/synvault/synvault/internal/stall"
)

const (
	defaultRegion = "us-east-1"
	// A request is retried for a few seconds. Callers know whether a longer
	// outage is worth waiting for.
	attempts   = 4
	maxBackoff = time.Second
	// parallelRequests bounds the small requests of one call.
	parallelRequests = 8
)

var dialer = stall.Dialer{Connect: 10 * time.Second, Silence: 2 * time.Minute}

// Keys are static credentials.
type Keys struct {
	AccessKeyID     string
	SecretAccessKey string
	SessionToken    string
}

// Config names a prefix in a bucket and says how to reach it.
type Config struct {
	Bucket string
	Prefix string
	// Endpoint is empty for AWS.
	Endpoint  string
	Region    string
	PathStyle bool
	// With no Keys the SDK looks in the environment, in ~/.aws and at last,
	// unless AWS_EC2_METADATA_DISABLED forbids it, for an instance role.
	Keys *Keys
	// LockFor is the retention that each new object gets.
	LockFor time.Duration
}

// Store is an [objectstore.Store] on a bucket. A missing bucket is an outage,
// and never [objectstore.ErrNotFound].
type Store struct {
	client  *s3.Client
	bucket  *string
	prefix  string
	lockFor time.Duration
}

// New returns a store without contacting its server.
func New(ctx context.Context, c Config) (*Store, error) {
	options := []func(*config.LoadOptions) error{
		config.WithRegion(cmp.Or(c.Region, defaultRegion)),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) { t.DialContext = dialer.DialContext })),
		config.WithLogger(logging.Nop{}),
		// The mode "auto" would ask the instance metadata service.
		config.WithDefaultsMode(aws.DefaultsModeLegacy),
	}
	if c.Keys != nil {
		options = append(options, config.WithCredentialsProvider(
			credentials.NewStaticCredentialsProvider(c.Keys.AccessKeyID, c.Keys.SecretAccessKey, c.Keys.SessionToken)))
	}
	loaded, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return nil, fmt.Errorf("read the AWS settings: %w", err)
	}
	if _, err := loaded.Credentials.Retrieve(ctx); err != nil {
		return nil, objectstore.Mark(fmt.Errorf("no credentials: set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY (%w)", err), objectstore.ErrDenied)
	}
	store := &Store{client: s3.NewFromConfig(loaded, c.apply), bucket: &c.Bucket, lockFor: c.LockFor}
	if c.Prefix != "" {
		store.prefix = c.Prefix + "/"
	}
	return store, nil
}

func (c Config) apply(o *s3.Options) {
	o.BaseEndpoint, o.UsePathStyle = optional(c.Endpoint), c.PathStyle
	// The SDK's own checksums break compatible servers. Every body has a
	// Content-MD5 instead.
	o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
	o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	o.Retryer = retry.NewStandard(func(r *retry.StandardOptions) {
		r.MaxAttempts, r.MaxBackoff, r.RateLimiter = attempts, maxBackoff, ratelimit.None
		r.Retryables = append(r.Retryables, retry.RetryableErrorCode{Codes: map[string]struct{}{
			"BadDigest": {}, "ConditionalRequestConflict": {},
		}})
	})
}

// unsignedBody saves hashing a body again: its Content-MD5 is signed.
var unsignedBody = s3.WithAPIOptions(v4.SwapComputePayloadSHA256ForUnsignedPayloadMiddleware)

// CreateBucket makes the bucket unless it is there, with Object Lock if new
// objects are to be locked.
func (s *Store) CreateBucket(ctx context.Context) error {
	if _, err := s.client.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: s.bucket}); err == nil {
		return nil
	}
	input := &s3.CreateBucketInput{Bucket: s.bucket, ObjectLockEnabledForBucket: optional(s.lockFor > 0)}
	if region := s.client.Options().Region; region != defaultRegion {
		input.CreateBucketConfiguration = &types.CreateBucketConfiguration{LocationConstraint: types.BucketLocationConstraint(region)}
	}
	_, err := s.client.CreateBucket(ctx, input)
	if _, ours := errors.AsType[*types.BucketAlreadyOwnedByYou](err); ours {
		return nil
	}
	return s.explain(err, "create the bucket", *s.bucket)
}

// path returns a key's name in the bucket.
func (s *Store) path(key string) (*string, error) {
	return new(s.prefix + key), objectstore.CheckKey(key)
}

// optional leaves a zero value out of a request.
func optional[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
