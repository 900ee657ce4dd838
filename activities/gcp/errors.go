package gcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/oauth2"
	"google.golang.org/api/googleapi"

	"github.com/decom-project/decom/activities"
)

// callError is a failure, and the permission that names the call.
type callError struct {
	permission string
	err        error
}

func (e *callError) Error() string { return e.permission + ": " + e.err.Error() }
func (e *callError) Unwrap() error { return e.err }

// partialError names the places that a successful reply left out.
type partialError []string

func (e partialError) Error() string { return "the answer leaves out " + strings.Join(e, ", ") }

// whole turns a partial answer into an error, since what is missing from one proves nothing.
func whole(missing []string) error {
	if len(missing) == 0 {
		return nil
	}
	return partialError(missing)
}

func isPartial(err error) bool {
	_, partial := errors.AsType[partialError](err)
	return partial
}

var (
	// Compute Engine throttles with 403, like a missing permission.
	throttled = []string{"rateLimitExceeded", "userRateLimitExceeded", "RATE_LIMIT_EXCEEDED"}
	disabled  = []string{"accessNotConfigured", "SERVICE_DISABLED"}
	busy      = []string{"resourceNotReady", "CLUSTER_ALREADY_HAS_OPERATION"}
	// GKE refuses a second operation with a plain 400, so only its words tell.
	busyWords = []string{"incompatible operation", "is currently"}
)

// hasReason looks in both of the places where Google's APIs give one.
func hasReason(failure *googleapi.Error, reasons ...string) bool {
	return slices.ContainsFunc(failure.Errors, func(item googleapi.ErrorItem) bool { return slices.Contains(reasons, item.Reason) }) ||
		slices.ContainsFunc(failure.Details, func(detail any) bool {
			fields, _ := detail.(map[string]any)
			reason, _ := fields["reason"].(string)
			return slices.Contains(reasons, reason)
		})
}

func badCredentials() *activities.Error {
	return &activities.Error{General: true, Message: "Google refuses the credentials as expired or invalid", Remedy: "get fresh credentials"}
}

// Classify says what to do about an error of Google's APIs.
func Classify(err error) *activities.Error {
	if classified, ok := errors.AsType[*activities.Error](err); ok {
		return classified
	}
	call, ok := errors.AsType[*callError](err)
	if !ok {
		return &activities.Error{Message: err.Error()}
	}
	if failure, ok := errors.AsType[*googleapi.Error](err); ok {
		return classifyReply(call.permission, failure)
	}
	// The token service's reply is not repeated, since it may quote what was sent.
	if token, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		if token.Response != nil && token.Response.StatusCode >= http.StatusInternalServerError {
			return activities.Waiting("Google to give a token")
		}
		return badCredentials()
	}
	if send, ok := errors.AsType[*url.Error](err); ok {
		return activities.Waiting("Google to answer %s (%v)", call.permission, send.Err)
	}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) || errors.Is(err, io.ErrUnexpectedEOF) {
		return activities.Waiting("Google to answer %s", call.permission)
	}
	if isPartial(err) {
		return &activities.Error{Message: call.Error(), Remedy: "wait for Google to answer in full"}
	}
	return &activities.Error{Message: call.Error()}
}

func classifyReply(permission string, failure *googleapi.Error) *activities.Error {
	said := fmt.Sprintf("%s: %d: %s", permission, failure.Code, failure.Message)
	switch code := failure.Code; {
	case code == http.StatusUnauthorized:
		return badCredentials()
	case code == http.StatusTooManyRequests, code >= http.StatusInternalServerError, hasReason(failure, throttled...):
		return activities.Waiting("Google to take more calls (%s: %d)", permission, code)
	case hasReason(failure, disabled...):
		return &activities.Error{Message: said, Remedy: "enable that API"}
	case code == http.StatusForbidden:
		return &activities.Error{Message: "the credentials lack the permission " + permission + " (" + failure.Message + ")", Remedy: "allow " + permission}
	// A 404 with no message is a proxy's or a wrong endpoint's, and says nothing of the resource.
	case code == http.StatusNotFound && failure.Message != "":
		return &activities.Error{Class: activities.Gone, Message: said}
	case hasReason(failure, "resourceInUseByAnotherResource"):
		return activities.HeldBy("what uses it", "%s", said)
	case code == http.StatusConflict, hasReason(failure, busy...),
		code == http.StatusBadRequest && slices.ContainsFunc(busyWords, func(words string) bool { return strings.Contains(failure.Message, words) }):
		return activities.Waiting("Google to be ready (%s)", failure.Message)
	}
	return &activities.Error{Message: said}
}

// unlessGone is for reads of one thing, where "not found" is an answer.
func unlessGone(err error) error {
	if err != nil && Classify(err).Class == activities.Gone {
		return nil
	}
	return err
}

// isDisabled reports whether the API is switched off in the project.
func isDisabled(err error) bool {
	failure, ok := errors.AsType[*googleapi.Error](err)
	return ok && hasReason(failure, disabled...)
}
