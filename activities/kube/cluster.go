// Package kube has the kinds that live inside a cluster, and what its API can
// say about the cloud resources around it. It knows no cloud.
package kube

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net"
	"net/url"
	"os"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
)

const (
	// A private endpoint drops packets rather than refusing them. A server that
	// has accepted the connection gets longer, since it may only be busy.
	dialTimeout  = 2 * time.Second
	probeTimeout = 5 * time.Second
	callTimeout  = time.Minute
	pageSize     = 500

	unreachableNote = "the cluster's Kubernetes API"
	forbiddenNote   = "%s: the cluster's RBAC forbids reading them"
)

// Cluster is one cluster's API, for one scan or one step.
type Cluster struct {
	config  func(context.Context) (*rest.Config, error)
	options *pb.Options
	// whole says that the whole cluster goes, and not one node group.
	whole bool
	// Provided, if set, is true of the namespaces that the cloud provider runs. Nothing in them is stopped or deleted.
	Provided func(namespace string) bool

	connection activities.Once[*clients]
	probe      activities.Once[*clients]
	// unreachable says why the probe failed.
	unreachable string
	// narrow says that it failed only because these credentials may not list nodes.
	narrow    bool
	resources activities.Once[[]servedResource]
	nodes     activities.Once[map[string]node]
	sources   activities.Once[[]Source]
	workloads activities.Once[[]workload]
}

type clients struct {
	*kubernetes.Clientset
	dynamic dynamic.Interface
}

// NewCluster takes a function that says how to reach the API, or returns nil if there is none.
func NewCluster(config func(context.Context) (*rest.Config, error), options *pb.Options, whole bool) *Cluster {
	return &Cluster{config: config, options: options, whole: whole}
}

func (c *Cluster) provided(namespace string) bool { return c.Provided != nil && c.Provided(namespace) }

// connect returns nil if the cluster has no API any more.
func (c *Cluster) connect(ctx context.Context) (*clients, error) {
	return c.connection.Retry(func() (*clients, error) {
		config, err := c.config(ctx)
		if config == nil {
			return nil, err
		}
		config.UserAgent, config.Timeout, config.WarningHandler = "decom", callTimeout, rest.NoWarnings{}
		// The server's own fairness queues protect it; the default of five calls a second would make a drain take hours.
		config.QPS, config.Burst = 1000, 1000
		config.Dial = dialer.DialContext
		config.Wrap(RepeatReads)
		httpClient, err := rest.HTTPClientFor(config)
		if err != nil {
			return nil, &unusableError{err}
		}
		dynamicClient, err := dynamic.NewForConfigAndClient(config, httpClient)
		if err != nil {
			return nil, &unusableError{err}
		}
		config.ContentType = runtime.ContentTypeProtobuf
		clientset, err := kubernetes.NewForConfigAndClient(config, httpClient)
		// Each scan and step has its own connections, which must not outlive it.
		context.AfterFunc(ctx, httpClient.CloseIdleConnections)
		return &clients{clientset, dynamicClient}, err
	})
}

var dialer = &net.Dialer{Timeout: dialTimeout, KeepAlive: 30 * time.Second}

// unusableError says that the cluster's endpoint or certificate makes no sense.
type unusableError struct{ error }

// reach is connect for a scan. It returns nil if the API is gone or cannot be
// reached, and in the second case the receipt says so.
func (c *Cluster) reach(ctx context.Context, scan *activities.Scan) (*clients, error) {
	return c.probe.Get(func() (*clients, error) {
		// Waiting for the probe again would slow every later scan.
		if c.whole && scan.Started() && scan.WasUnchecked(unreachableNote) {
			c.unreachable = "it was unreachable"
			return nil, nil
		}
		api, err := c.connect(ctx)
		if _, unusable := errors.AsType[*unusableError](err); api == nil && !unusable {
			return nil, err
		}
		if err == nil {
			err = probe(ctx, probeTimeout, func(ctx context.Context) error {
				_, err := api.CoreV1().Nodes().List(ctx, metav1.ListOptions{Limit: 1})
				return err
			})
			if err == nil {
				return api, nil
			}
		}
		// An API that is only busy, or that has answered before, gets the benefit of the doubt.
		if (busy(err) && !scan.Started() || len(scan.RecordedOf(DrainKind)) > 0 && !scan.WasUnchecked(unreachableNote)) && !scan.OutOfPatience() {
			return nil, activities.Waiting("the Kubernetes API to answer again (%s)", Cause(err))
		}
		c.unreachable, c.narrow = Cause(err), apierrors.IsForbidden(err)
		if !scan.Started() || len(scan.RecordedOf(DrainKind)) > 0 {
			scan.Unchecked("%s is unreachable (%s), so no pod is drained and only the cloud's own records were read", unreachableNote, c.unreachable)
		}
		return nil, ctx.Err()
	})
}

// look runs a read that only adds evidence. If the cluster's RBAC forbids it,
// that goes in the receipt rather than stopping the deletion.
func look[T any](ctx context.Context, c *Cluster, scan *activities.Scan, what string, read func(*clients) (T, error)) (T, error) {
	var none T
	api, err := c.reach(ctx, scan)
	if api == nil {
		return none, err
	}
	value, err := read(api)
	if apierrors.IsForbidden(err) {
		scan.Unchecked(forbiddenNote, what)
		return none, nil
	}
	return value, classify(err)
}

// list reads every page.
func list[Item any, List interface{ GetContinue() string }](
	ctx context.Context, options metav1.ListOptions, read func(context.Context, metav1.ListOptions) (List, error), items func(List) []Item,
) ([]Item, error) {
	var all []Item
	for options.Limit = pageSize; ; {
		page, err := read(ctx, options)
		if err != nil {
			return nil, err
		}
		all = append(all, items(page)...)
		if options.Continue = page.GetContinue(); options.Continue == "" {
			return all, nil
		}
	}
}

func classify(err error) error {
	switch _, classified := errors.AsType[*activities.Error](err); {
	case err == nil || classified:
		return err
	case apierrors.IsNotFound(err):
		return &activities.Error{Class: activities.Gone, Message: err.Error()}
	case Transient(err):
		return activities.Waiting("the Kubernetes API (%s)", Cause(err))
	case apierrors.IsUnauthorized(err):
		return &activities.Error{General: true, Message: "the cluster refuses the credentials as expired or invalid", Remedy: "get fresh credentials that it knows"}
	}
	return &activities.Error{Message: "Kubernetes says: " + err.Error(), Remedy: "give these credentials admin access to the cluster"}
}

// Transient reports whether time may mend an error of a Kubernetes API.
func Transient(err error) bool {
	var status apierrors.APIStatus
	return !errors.As(err, &status) || status.Status().Code >= 500 ||
		apierrors.IsTooManyRequests(err) || apierrors.IsConflict(err) || apierrors.IsResourceExpired(err)
}

// Cause leaves out the URL, which only repeats where the cluster is.
func Cause(err error) string {
	if apierrors.IsUnauthorized(err) {
		return "401: it does not know these credentials"
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return "no answer"
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	return err.Error()
}

// OwnIssuer is the issuer of this process's service account token, if it runs in a pod.
func OwnIssuer() string {
	for _, path := range []string{"/var/run/secrets/kubernetes.io/serviceaccount/token", os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE")} {
		token, err := os.ReadFile(path)
		parts := strings.Split(strings.TrimSpace(string(token)), ".")
		if err != nil || len(parts) != 3 {
			continue
		}
		var claims struct {
			Issuer string `json:"iss"`
		}
		if payload, err := base64.RawURLEncoding.DecodeString(parts[1]); err == nil && json.Unmarshal(payload, &claims) == nil {
			return claims.Issuer
		}
	}
	return ""
}
