package s3store

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/synvault/synvault/internal/objectstore"
)

// failure is a request's error, told in a way that a person can act on.
type failure struct {
	text  string
	cause error
}

func (f failure) Error() string { return f.text }
func (f failure) Unwrap() error { return f.cause }

// explain names the cause of an error from the SDK, and adds the error that
// callers act on.
func (s *Store) explain(err error, verb, key string) error {
	if err == nil {
		return nil
	}
	reason, class := s.diagnose(err)
	err = failure{fmt.Sprintf("%s %s: %s", verb, key, reason), err}
	if class != nil {
		return objectstore.Mark(err, class)
	}
	return err
}

func (s *Store) diagnose(err error) (reason string, class error) {
	if unsent, ok := errors.AsType[*smithyhttp.RequestSendError](err); ok {
		return fmt.Sprintf("cannot reach %s: %v", s.server(), cmp.Or(errors.Unwrap(unsent.Err), unsent.Err)), nil
	}
	refusal, ok := errors.AsType[smithy.APIError](err)
	if !ok {
		return err.Error(), nil
	}
	code, status := refusal.ErrorCode(), statusOf(err)
	switch code {
	case "NoSuchKey", "NoSuchVersion", "NotFound":
		return "not found", objectstore.ErrNotFound
	case "NoSuchUpload":
		return "the upload is over", objectstore.ErrNotFound
	case "NoSuchBucket":
		return fmt.Sprintf("the bucket %s does not exist at %s; check its name, or make it with --create-bucket", *s.bucket, s.server()), nil
	case "InvalidAccessKeyId", "XAdminUserNotFound":
		return "wrong credentials: the server does not know this access key id", objectstore.ErrDenied
	case "SignatureDoesNotMatch":
		return "wrong credentials: the secret key does not belong to this access key id", objectstore.ErrDenied
	case "ExpiredToken", "InvalidToken":
		return "wrong credentials: the session token is invalid or has expired", objectstore.ErrDenied
	case "RequestTimeTooSkewed":
		return "this machine's clock and the server's are too far apart; set the one that is wrong", nil
	case "PermanentRedirect", "AuthorizationHeaderMalformed":
		return fmt.Sprintf("wrong region: add region=%s to the location (%s)", cmp.Or(headerOf(err, "X-Amz-Bucket-Region"), "NAME"), refusal.ErrorMessage()), objectstore.ErrDenied
	case "InvalidObjectState":
		return "it is in an archive storage class; have the provider restore it first", objectstore.ErrDenied
	case "QuotaExceeded", "XMinioAdminBucketQuotaExceeded":
		status = http.StatusInsufficientStorage
	}
	answer := fmt.Sprintf("%s: %s", code, refusal.ErrorMessage())
	if strings.Contains(answer, "protected by object lock") {
		return "it is under an object lock", objectstore.ErrLocked
	}
	switch status {
	case http.StatusInsufficientStorage:
		return fmt.Sprintf("no space left in the bucket (%s)", answer), objectstore.ErrFull
	case http.StatusPreconditionFailed:
		return "already exists", objectstore.ErrExists
	case http.StatusUnauthorized, http.StatusForbidden:
		return fmt.Sprintf("access denied; check the credentials and the bucket's policy (%s)", answer), objectstore.ErrDenied
	default:
		return fmt.Sprintf("%s answered %d (%s)", s.server(), status, answer), nil
	}
}

func (s *Store) server() string {
	if endpoint := s.client.Options().BaseEndpoint; endpoint != nil {
		return *endpoint
	}
	return "AWS"
}

// statusOf returns the status of the response that err came from, or 0.
func statusOf(err error) int {
	if response, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		return response.HTTPStatusCode()
	}
	return 0
}

func headerOf(err error, name string) string {
	if response, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		return response.Response.Header.Get(name)
	}
	return ""
}

func codeOf(err error) string {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return refusal.ErrorCode()
	}
	return ""
}

// withheld reports whether the server lacks a feature or keeps it from these keys.
func withheld(err error) bool {
	return statusOf(err) == http.StatusNotImplemented || codeOf(err) == "AccessDenied"
}
