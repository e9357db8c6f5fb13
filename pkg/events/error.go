package events

import (
	"errors"
	"fmt"
)

// Code is the stable name of a kind of failure.
type Code string

// The codes that errors carry.
const (
	CodeInvalid               Code = "E_BACKUP_INVALID_REQUEST"
	CodeInvalidSchedule       Code = "E_BACKUP_INVALID_SCHEDULE"
	CodeInvalidRetention      Code = "E_BACKUP_INVALID_RETENTION"
	CodeTypeUnsupported       Code = "E_BACKUP_TYPE_UNSUPPORTED"
	CodeKeyRequired           Code = "E_BACKUP_KEY_REQUIRED"
	CodeWrongKey              Code = "E_BACKUP_WRONG_KEY"
	CodeUnauthorized          Code = "E_BACKUP_UNAUTHORIZED"
	CodeForbidden             Code = "E_BACKUP_FORBIDDEN"
	CodeJobNotFound           Code = "E_BACKUP_JOB_NOT_FOUND"
	CodeRunNotFound           Code = "E_BACKUP_RUN_NOT_FOUND"
	CodePointNotFound         Code = "E_BACKUP_RESTORE_POINT_NOT_FOUND"
	CodeRepositoryNotFound    Code = "E_BACKUP_REPOSITORY_NOT_FOUND"
	CodeHostNotFound          Code = "E_BACKUP_HOST_NOT_FOUND"
	CodeSourceNotFound        Code = "E_BACKUP_SOURCE_NOT_FOUND"
	CodeNameTaken             Code = "E_BACKUP_NAME_TAKEN"
	CodeInUse                 Code = "E_BACKUP_IN_USE"
	CodeReadOnly              Code = "E_BACKUP_READ_ONLY"
	CodeRunActive             Code = "E_BACKUP_RUN_ACTIVE"
	CodeInvalidTransition     Code = "E_BACKUP_INVALID_STATE_TRANSITION"
	CodeSnapshotFailed        Code = "E_BACKUP_SNAPSHOT_FAILED"
	CodeSourceFailed          Code = "E_BACKUP_SOURCE_FAILED"
	CodeTransferFailed        Code = "E_BACKUP_TRANSFER_FAILED"
	CodeRestoreFailed         Code = "E_BACKUP_RESTORE_FAILED"
	CodeDamaged               Code = "E_BACKUP_DAMAGED"
	CodeStalled               Code = "E_BACKUP_STALLED"
	CodeInterrupted           Code = "E_BACKUP_INTERRUPTED"
	CodeRepositoryUnavailable Code = "E_BACKUP_REPOSITORY_UNAVAILABLE"
	CodePeerUnavailable       Code = "E_BACKUP_PEER_DATA_PLANE_UNAVAILABLE"
	CodeUnavailable           Code = "E_BACKUP_UNAVAILABLE"
	CodeSnapshotForbidden     Code = "E_BACKUP_SNAPSHOT_FORBIDDEN"
	CodeInternal              Code = "E_BACKUP_INTERNAL"
)

// Error is a failure with a code for programs and a message for people.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`

	cause error
}

// Errorf is [fmt.Errorf] with a code.
func Errorf(code Code, format string, args ...any) error {
	cause := fmt.Errorf(format, args...)
	return &Error{Code: code, Message: cause.Error(), cause: cause}
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.cause }

// CodeOf returns the outermost code in err, or "" if it has none.
func CodeOf(err error) Code {
	if coded, ok := errors.AsType[*Error](err); ok {
		return coded.Code
	}
	return ""
}

// AsError returns all of err's text under its own code, or else under fallback.
func AsError(err error, fallback Code) *Error {
	code := CodeOf(err)
	if code == "" {
		code = fallback
	}
	return &Error{Code: code, Message: err.Error(), cause: err}
}
