package api

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"connectrpc.com/connect/v2"

	"github.com/decom-project/decom/api/access"
	"github.com/decom-project/decom/plan"
)

type principalKey struct{}

// principal is the caller, or one who may do nothing if the call has not passed the gate.
func principal(ctx context.Context) access.Principal {
	who, _ := ctx.Value(principalKey{}).(access.Principal)
	return who
}

// gate turns callers away before any of their request's body is read.
type gate struct {
	policy *access.Policy
	calls  *observer
}

func (g gate) identify(ctx context.Context, token string) (access.Principal, error) {
	if token == "" {
		return access.Principal{}, connect.NewError(connect.CodeUnauthenticated, "this needs a token, as the header Authorization: Bearer TOKEN")
	}
	who, err := g.policy.Authenticate(ctx, token)
	switch {
	case errors.Is(err, access.ErrProviderDown):
		return who, withCode(connect.CodeUnavailable, err)
	case err != nil:
		return who, withCode(connect.CodeUnauthenticated, err)
	case !who.HasGrants():
		return who, denied("%s has no role on this server", who.Name)
	}
	return who, nil
}

func bearer(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

// guard lets through callers who have some role, and notes who they are.
func (g gate) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		who, err := g.identify(r.Context(), bearer(r))
		if err == nil {
			err = checkSize(r)
		}
		ctx := context.WithValue(r.Context(), principalKey{}, who)
		r = r.WithContext(ctx)
		if err != nil {
			g.turnAway(w, r, err)
			return
		}
		// A watch must not outlast the token that it began with.
		if !who.Expires.IsZero() {
			var cancel context.CancelFunc
			ctx, cancel = context.WithDeadline(ctx, who.Expires)
			defer cancel()
		}
		r.Body = http.MaxBytesReader(w, r.Body, maxRequestBytes)
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

// guardWhole is guard for what covers every deletion and cannot be cut to a scope.
func (g gate) guardWhole(check func(access.Principal) error, next http.Handler) http.Handler {
	return g.guard(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := check(principal(r.Context())); err != nil {
			g.turnAway(w, r, err)
			return
		}
		next.ServeHTTP(w, r)
	}))
}

// mustSeeAllAccounts is enough for counts, which name no deletion.
func mustSeeAllAccounts(who access.Principal) error {
	if !who.May(access.Viewer, plan.Subject{}) {
		return denied("this counts every deletion, and %s may see only some", who.Name)
	}
	return nil
}

func mustSeeEverything(who access.Principal) error {
	if !who.SeesEverything() {
		return denied("this shows every deletion, and %s may see only some", who.Name)
	}
	return nil
}

var errTooLarge = connect.Errorf(connect.CodeResourceExhausted, "the request is larger than %d bytes", maxRequestBytes)

// checkSize also refuses compression, which would get round the limit.
func checkSize(r *http.Request) error {
	for _, header := range []string{"Content-Encoding", "Connect-Content-Encoding", "Grpc-Encoding"} {
		if encoding := r.Header.Get(header); encoding != "" && encoding != "identity" {
			return connect.NewError(connect.CodeInvalidArgument, "send the request uncompressed")
		}
	}
	if r.ContentLength > maxRequestBytes {
		return errTooLarge
	}
	return nil
}

func (g gate) turnAway(w http.ResponseWriter, r *http.Request, err error) {
	writeError(w, r, g.calls.record(r.Context(), "gate", r.RemoteAddr, "", err))
}
