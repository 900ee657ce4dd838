// Package gcp has the kinds of Google Cloud resource, and what they share:
// clients, error classes and the rules for reading ownership marks.
package gcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"
	"google.golang.org/api/cloudresourcemanager/v1"
	"google.golang.org/api/container/v1"
	"google.golang.org/api/gkehub/v1"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"
	httptransport "google.golang.org/api/transport/http"

	"github.com/decom-project/decom/activities"
)

const (
	// The library has no timeout of its own, and a connection that hangs must not hang a step.
	attemptTimeout = time.Minute
	// A scan repeats as a whole, so one read is repeated here first, for about ten seconds.
	readAttempts = 6
	firstBackoff = 300 * time.Millisecond
	// Kubernetes knows a caller by the email address only if the token has this scope.
	emailScope = "https://www.googleapis.com/auth/userinfo.email"
)

// Credentials hands out clients for the process's Google credentials. One value
// serves all deletions in a process, so that they share its rate limiters.
type Credentials struct {
	mu       sync.Mutex
	signedIn *Google
}

// Google is the APIs that decom uses.
type Google struct {
	tokens     oauth2.TokenSource
	http       *http.Client
	computeURL string
	hubURL     string
	container  *container.ProjectsLocationsService
	hub        *gkehub.ProjectsLocationsService
	projects   *cloudresourcemanager.ProjectsService

	polls singleflight.Group
	// recent has a *container.Cluster for each key that Recently remembers.
	recent sync.Map
	// numbers has each project's number, once it has been read, by id. Google never gives an id to a second project.
	numbers sync.Map

	mu       sync.Mutex
	limiters map[string]*rate.Limiter
}

// SignIn returns the clients, and fails if there are no credentials that give a token.
func (c *Credentials) SignIn(ctx context.Context) (*Google, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.signedIn == nil {
		// The token source keeps its context, and outlives this call.
		g, err := connect(context.WithoutCancel(ctx))
		if err != nil {
			return nil, err
		}
		c.signedIn = g
	}
	return c.signedIn, nil
}

func findCredentials(ctx context.Context) (*google.Credentials, error) {
	if token := strings.TrimSpace(os.Getenv("GOOGLE_OAUTH_ACCESS_TOKEN")); token != "" {
		return &google.Credentials{TokenSource: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token})}, nil
	}
	ctx = context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Timeout: attemptTimeout})
	credentials, err := google.FindDefaultCredentials(ctx, container.CloudPlatformScope, emailScope)
	if err != nil {
		return nil, &activities.Error{
			General: true, Message: "found no usable Google credentials (" + err.Error() + ")",
			Remedy: "run gcloud auth application-default login, or set GOOGLE_APPLICATION_CREDENTIALS or GOOGLE_OAUTH_ACCESS_TOKEN",
		}
	}
	if _, err := credentials.TokenSource.Token(); err != nil {
		return nil, Classify(&callError{"a token", err})
	}
	return credentials, nil
}

func connect(ctx context.Context) (*Google, error) {
	endpoints := map[string]string{}
	for _, api := range []string{"compute", "container", "gkehub", "cloudresourcemanager"} {
		var err error
		if endpoints[api], err = endpoint(api); err != nil {
			return nil, err
		}
	}
	credentials, err := findCredentials(ctx)
	if err != nil {
		return nil, err
	}
	g := &Google{
		tokens: credentials.TokenSource, limiters: map[string]*rate.Limiter{},
		computeURL: strings.TrimSuffix(endpoints["compute"], "compute/v1/") + "compute/v1/", hubURL: endpoints["gkehub"] + "v1/",
	}
	if g.http, _, err = httptransport.NewClient(ctx, option.WithCredentials(credentials), option.WithUserAgent("decom"), option.WithTelemetryDisabled()); err != nil {
		return nil, err
	}
	// The transport signs every request, so a redirect would take the token along.
	g.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	client := option.WithHTTPClient(g.http)
	clusters, err := container.NewService(ctx, client, option.WithEndpoint(endpoints["container"]))
	if err != nil {
		return nil, err
	}
	hub, err := gkehub.NewService(ctx, client, option.WithEndpoint(endpoints["gkehub"]))
	if err != nil {
		return nil, err
	}
	manager, err := cloudresourcemanager.NewService(ctx, client, option.WithEndpoint(endpoints["cloudresourcemanager"]))
	if err != nil {
		return nil, err
	}
	g.container, g.hub, g.projects = clusters.Projects.Locations, hub.Projects.Locations, manager.Projects
	return g, nil
}

// endpoint honours gcloud's setting.
func endpoint(api string) (string, error) {
	setting := "CLOUDSDK_API_ENDPOINT_OVERRIDES_" + strings.ToUpper(api)
	address := cmp.Or(os.Getenv(setting), "https://"+api+".googleapis.com/")
	if parsed, err := url.Parse(address); err != nil || parsed.Host == "" || parsed.Scheme != "https" && parsed.Scheme != "http" {
		return "", &activities.Error{General: true, Message: setting + " is not an http or https URL", Remedy: "correct it"}
	}
	return strings.TrimSuffix(address, "/") + "/", nil
}

// limiter keeps decom to about half of a project's default quota for an API.
// Writes have a bucket of their own, so that a delete never queues behind polls.
func (g *Google) limiter(project, permission string, writes bool) *rate.Limiter {
	api, _, _ := strings.Cut(permission, ".")
	key := project + " " + api
	if writes {
		key += " writes"
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.limiters[key] == nil {
		// Quotas count by the minute, so they allow a long burst.
		g.limiters[key] = rate.NewLimiter(12, 300)
	}
	return g.limiters[key]
}

func attempt[T any](ctx context.Context, limiter *rate.Limiter, permission string, do func(context.Context) (T, error)) (value T, err error) {
	if err = limiter.Wait(ctx); err == nil {
		activities.GiveWay(ctx)
		ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
		defer cancel()
		value, err = do(ctx)
	}
	if err != nil {
		var none T
		return none, &callError{permission, err}
	}
	return value, nil
}

// read makes a call that changes nothing, and repeats it through a brief fault.
// Each call names its permission, for messages and for the test of the roles.
func read[T any](ctx context.Context, g *Google, project, permission string, do func(context.Context) (T, error)) (T, error) {
	for n, backoff := 1, firstBackoff; ; n, backoff = n+1, 2*backoff {
		value, err := attempt(ctx, g.limiter(project, permission, false), permission, do)
		if err == nil || n == readAttempts || !isPartial(err) && Classify(err).Class != activities.Wait {
			return value, err
		}
		if activities.Sleep(ctx, backoff/2+rand.N(backoff)) != nil {
			return value, err
		}
	}
}

// write is never repeated here: the runner looks again first, so that a repeat cannot hit a namesake.
func write[T any](ctx context.Context, g *Google, project, permission string, do func(context.Context) (T, error)) (T, error) {
	return attempt(ctx, g.limiter(project, permission, true), permission, do)
}

// send is for the calls that no generated client makes.
func (g *Google) send(ctx context.Context, method, address string, query url.Values, body []byte, reply any) error {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.URL.RawQuery = query.Encode()
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := g.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if err := googleapi.CheckResponse(response); err != nil {
		return err
	}
	return json.NewDecoder(response.Body).Decode(reply)
}
