package s3store

import (
	"cmp"
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/synvault/synvault/internal/objectstore"
)

const day = 24 * time.Hour

// lockMode is the one that nobody can lift, whatever keys they have stolen.
const lockMode = types.ObjectLockModeCompliance

// retention returns the lock for an object that is written now, if any.
func (s *Store) retention() (types.ObjectLockMode, *time.Time) {
	if s.lockFor == 0 {
		return "", nil
	}
	return lockMode, wholeSecond(time.Now().Add(s.lockFor))
}

// wholeSecond rounds up, since servers round down.
func wholeSecond(t time.Time) *time.Time {
	return new(t.Add(time.Second - 1).Truncate(time.Second).UTC())
}

// Locking implements [objectstore.Locker]. What the server does not confirm
// counts as not locked.
func (s *Store) Locking(ctx context.Context) (objectstore.Locking, error) {
	got, err := s.client.GetObjectLockConfiguration(ctx, &s3.GetObjectLockConfigurationInput{Bucket: s.bucket})
	if withheld(err) || codeOf(err) == "ObjectLockConfigurationNotFoundError" {
		return objectstore.Locking{}, nil
	}
	if err != nil {
		return objectstore.Locking{}, s.explain(err, "look at the bucket", *s.bucket)
	}
	settings := got.ObjectLockConfiguration
	if settings == nil || settings.ObjectLockEnabled != types.ObjectLockEnabledEnabled {
		return objectstore.Locking{}, nil
	}
	locking := objectstore.Locking{Enabled: true}
	if settings.Rule != nil && settings.Rule.DefaultRetention != nil {
		period := settings.Rule.DefaultRetention
		locking.Default = time.Duration(aws.ToInt32(period.Days)+365*aws.ToInt32(period.Years)) * day
	}
	return locking, nil
}

// Retain implements [objectstore.Locker].
func (s *Store) Retain(ctx context.Context, ref objectstore.Ref, until time.Time) error {
	found, err := s.stat(ctx, ref)
	if err != nil || !found.LockedUntil.Before(until) {
		return err
	}
	_, err = s.client.PutObjectRetention(ctx, &s3.PutObjectRetentionInput{
		Bucket: s.bucket, Key: new(s.prefix + ref.Key), VersionId: optional(found.Version),
		Retention: &types.ObjectLockRetention{
			// Changing the mode of a lock takes a right that extending it does not.
			Mode:            types.ObjectLockRetentionMode(cmp.Or(found.lockMode, lockMode)),
			RetainUntilDate: wholeSecond(until),
		},
	}, md5Instead)
	return s.explain(err, "extend the lock on", ref.Key)
}

// md5Instead replaces the CRC that the SDK adds to a request that must have a
// checksum, which older servers do not know.
var md5Instead = s3.WithAPIOptions(func(stack *middleware.Stack) error {
	for _, id := range []string{"AWSChecksum:ComputeInputPayloadChecksum", "addInputChecksumTrailer"} {
		_, _ = stack.Finalize.Remove(id) // if the SDK renames it, the request only has both
	}
	_, _ = stack.Initialize.Remove("AWSChecksum:SetupInputContext")
	return smithyhttp.AddContentChecksumMiddleware(stack)
})
