package gcp

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
)

// against signs in to a server that answers every API.
func against(t *testing.T, handler http.HandlerFunc) *Google {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	t.Setenv("GOOGLE_OAUTH_ACCESS_TOKEN", "token")
	for _, api := range []string{"COMPUTE", "CONTAINER", "GKEHUB", "CLOUDRESOURCEMANAGER"} {
		t.Setenv("CLOUDSDK_API_ENDPOINT_OVERRIDES_"+api, server.URL)
	}
	g, err := new(Credentials).SignIn(t.Context())
	require.NoError(t, err)
	return g
}

func answering(code int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(code)
		_, _ = io.WriteString(w, body)
	}
}

// once ends a read after its first answer, rather than sit through its retries.
func once(t *testing.T, handler http.HandlerFunc) (context.Context, *Google) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	t.Cleanup(cancel)
	g := against(t, handler)
	next := g.http.Transport
	g.http.Transport = roundTripper(func(r *http.Request) (*http.Response, error) {
		defer cancel()
		return next.RoundTrip(r.WithContext(t.Context()))
	})
	return ctx, g
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestAPartialAnswerIsAnError(t *testing.T) {
	listDisks := func(ctx context.Context, g *Google) error { _, err := g.list(ctx, "p", disks, ""); return err }
	for _, c := range []struct {
		body string
		read func(context.Context, *Google) error
	}{
		{`{"unreachables":["zones/z"]}`, listDisks},
		{`{"warning":{"code":"PARTIAL_SUCCESS"}}`, listDisks},
		{`{"items":{"zones/z":{"warning":{"code":"UNREACHABLE"}}}}`, listDisks},
		{`{"missingZones":["z"]}`, func(ctx context.Context, g *Google) error { _, err := g.Clusters(ctx, "p"); return err }},
		{`{"unreachable":["r"]}`, func(ctx context.Context, g *Google) error { _, err := g.Memberships(ctx, "p", "-"); return err }},
		{`{"unreachable":["r"]}`, func(ctx context.Context, g *Google) error {
			_, err := g.Feature(ctx, FeatureLink("p", "f"))
			return err
		}},
	} {
		assert.True(t, isPartial(c.read(once(t, answering(http.StatusOK, c.body)))), c.body)
	}
	assert.NoError(t, listDisks(once(t, answering(http.StatusOK, `{"items":{"zones/z":{"warning":{"code":"NO_RESULTS_ON_PAGE"}}}}`))))
}

func TestErrorClasses(t *testing.T) {
	for _, c := range []struct {
		code int
		body string
		want activities.Class
	}{
		{404, `{"error":{"code":404,"message":"not found"}}`, activities.Gone},
		{404, `<html>not found</html>`, activities.Blocked},
		{403, `{"error":{"code":403,"message":"no","errors":[{"reason":"forbidden"}]}}`, activities.Blocked},
		{403, `{"error":{"code":403,"message":"slow","errors":[{"reason":"rateLimitExceeded"}]}}`, activities.Wait},
		{400, `{"error":{"code":400,"message":"Cluster is running incompatible operation x."}}`, activities.Wait},
		{400, `{"error":{"code":400,"message":"bad"}}`, activities.Blocked},
		{302, ``, activities.Blocked},
	} {
		g := against(t, answering(c.code, c.body))
		_, err := g.change(t.Context(), Link{"p", "global", "routes", "r"}, "delete", http.MethodDelete, "", nil)
		assert.Equal(t, c.want, Classify(err).Class, c.body)
	}
}

func TestEitherFormOfComputesEndpointWorks(t *testing.T) {
	t.Setenv("GOOGLE_OAUTH_ACCESS_TOKEN", "token")
	for _, suffix := range []string{"", "/", "/compute/v1", "/compute/v1/"} {
		t.Setenv("CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE", "http://127.0.0.1:1"+suffix)
		g, err := new(Credentials).SignIn(t.Context())
		require.NoError(t, err)
		assert.Equal(t, "http://127.0.0.1:1/compute/v1/", g.computeURL)
	}
}

func TestAProjectsIDNeedsNoResourceManager(t *testing.T) {
	g := against(t, answering(http.StatusServiceUnavailable, ""))
	id, err := g.ProjectID(t.Context(), "acme")
	require.NoError(t, err)
	assert.Equal(t, "acme", id)
	_, err = g.ProjectID(t.Context(), "123")
	require.ErrorContains(t, err, "cannot look up project number 123")
	id, err = against(t, answering(http.StatusOK, `{"projectId":"acme"}`)).ProjectID(t.Context(), "123")
	require.NoError(t, err)
	assert.Equal(t, "acme", id)
}

func shop(g *Google) *Scope {
	target := &pb.Target{Target: &pb.Target_Gke{Gke: &pb.Gke{Name: "shop", Project: "acme", Location: "us-east1"}}}
	return NewScope(g, &pb.Identity{Target: target, Pins: map[string]string{pinClusterID: "ours"}}, nil)
}

func TestNoDeleteHitsANamesake(t *testing.T) {
	for id, want := range map[string]int{"ours": 2, "newer": 0} {
		deletes := 0
		s := shop(against(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodDelete {
				deletes++
			}
			_ = json.NewEncoder(w).Encode(map[string]string{"id": id, "selfLink": r.URL.Path})
		}))
		disk := activities.NewResource(DiskKind, "projects/acme/zones/z/disks/d", "")
		disk.Claim.Facts[factID] = "ours"
		require.NoError(t, s.Disks().Delete(t.Context(), disk))
		require.NoError(t, s.deleteCluster(t.Context(), activities.NewResource(ClusterKind, "shop", "")))
		assert.Equal(t, want, deletes, id)
	}
}

func TestOnlyAReadySnapshotOfTheLastStateLetsADiskGo(t *testing.T) {
	attached := time.Now()
	disk := &Item{ID: "1", LastAttached: attached}
	final := Item{SourceDiskID: "1", Status: "READY", Created: attached.Add(time.Hour), Labels: map[string]string{detachedLabel: "true"}}
	assert.True(t, isFinal(&final, disk))
	for name, spoil := range map[string]func(*Item){
		"of a namesake":     func(s *Item) { s.SourceDiskID = "2" },
		"not ready":         func(s *Item) { s.Status = "UPLOADING" },
		"while attached":    func(s *Item) { s.Labels = nil },
		"before the attach": func(s *Item) { s.Created = attached.Add(-time.Hour) },
	} {
		snapshot := final
		spoil(&snapshot)
		assert.False(t, isFinal(&snapshot, disk), name)
	}
}

func TestAPatchHasOneKeyAndLosesNoField(t *testing.T) {
	const key, spec = "projects/7/locations/global/memberships/shop", `{"configmanagement":{"configSync":{"enabled":false,"git":{}},"future":1}}`
	var patch []byte
	g := against(t, func(w http.ResponseWriter, r *http.Request) {
		patch, _ = io.ReadAll(r.Body)
		_, _ = io.WriteString(w, `{"membershipSpecs":{"`+key+`":`+spec+`,"`+key+`-2":`+spec+`}}`)
	})
	feature, err := g.Feature(t.Context(), FeatureLink("acme", "configmanagement"))
	require.NoError(t, err)
	entry := EntryOf(feature, ParseLink(strings.Replace(key, "7", "acme", 1)))
	_, err = g.SetEntry(t.Context(), FeatureLink("acme", "configmanagement"), entry.Key, entry.Spec)
	require.NoError(t, err)
	assert.JSONEq(t, `{"membershipSpecs":{"`+key+`":`+spec+`}}`, string(patch))
}

func TestDecomDoesNotDeleteTheClusterThatItRunsIn(t *testing.T) {
	const issuer = "https://container.googleapis.com/v1/projects/acme/locations/us-east1/clusters/shop"
	assert.Len(t, shop(nil).CheckNotInside(t.Context(), issuer), 1)
	assert.Empty(t, shop(nil).CheckNotInside(t.Context(), issuer+"-2"))
	assert.Empty(t, shop(nil).CheckNotInside(t.Context(), ""))
}

func TestAProjectsNumberIsAskedForUntilItIsKnown(t *testing.T) {
	answers := []http.HandlerFunc{answering(http.StatusForbidden, ""), answering(http.StatusOK, `{"projectNumber":"123"}`)}
	var asked atomic.Int64
	g := against(t, func(w http.ResponseWriter, r *http.Request) { answers[min(asked.Add(1), 2)-1](w, r) })
	_, err := g.projectNumber(t.Context(), "acme")
	require.Error(t, err)
	for range 2 {
		number, err := g.projectNumber(t.Context(), "acme")
		require.NoError(t, err)
		assert.Equal(t, "123", number)
	}
	assert.EqualValues(t, 2, asked.Load())
}
