package api

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/synvault/synvault/pkg/events"
)

// Problem is the body of every error.
type Problem struct { //nolint:errname // it names the schema in the OpenAPI document
	Code    events.Code `json:"code" example:"E_BACKUP_RUN_ACTIVE"`
	Message string      `json:"message"`
	status  int
}

func (p *Problem) Error() string { return p.Message }

// GetStatus returns the HTTP status.
func (p *Problem) GetStatus() int { return p.status }

// StatusOf returns the HTTP status of a code.
func StatusOf(code events.Code) int {
	switch code {
	case events.CodeInvalid, events.CodeInvalidSchedule, events.CodeInvalidRetention, events.CodeTypeUnsupported,
		events.CodeKeyRequired, events.CodeWrongKey:
		return http.StatusBadRequest
	case events.CodeUnauthorized:
		return http.StatusUnauthorized
	case events.CodeForbidden:
		return http.StatusForbidden
	case events.CodeJobNotFound, events.CodeRunNotFound, events.CodePointNotFound, events.CodeRepositoryNotFound,
		events.CodeSourceNotFound, events.CodeHostNotFound:
		return http.StatusNotFound
	case events.CodeNameTaken, events.CodeInUse, events.CodeReadOnly, events.CodeRunActive, events.CodeInvalidTransition,
		events.CodeRestoreRefused:
		return http.StatusConflict
	case events.CodeUnavailable, events.CodePeerUnavailable, events.CodeInterrupted:
		return http.StatusServiceUnavailable
	case events.CodeSnapshotForbidden, events.CodeInternal:
		return http.StatusInternalServerError
	default:
		return http.StatusBadGateway
	}
}

func problemOf(err error) *Problem {
	coded := events.AsError(err, events.CodeInternal)
	return &Problem{Code: coded.Code, Message: coded.Message, status: StatusOf(coded.Code)}
}

// WriteError answers a request with an error.
func WriteError(w http.ResponseWriter, err error) { writeProblem(w, problemOf(err)) }

func writeProblem(w http.ResponseWriter, problem *Problem) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(problem.status)
	_ = json.NewEncoder(w).Encode(problem) // the client may have gone
}

func init() {
	// The library's own errors get the same shape. They leave out the value at
	// fault, which may be a secret.
	huma.NewError = func(status int, message string, causes ...error) huma.StatusError {
		parts := []string{message}
		for _, cause := range causes {
			if detail, ok := errors.AsType[*huma.ErrorDetail](cause); ok {
				parts = append(parts, detail.Location+": "+detail.Message)
			}
		}
		problem := &Problem{Code: events.CodeInvalid, Message: strings.Join(parts, "; "), status: status}
		if status == http.StatusUnprocessableEntity {
			problem.status = http.StatusBadRequest
		} else if status >= http.StatusInternalServerError {
			problem.Code = events.CodeInternal
		}
		return problem
	}
}
