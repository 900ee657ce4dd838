package api

import (
	"context"
	"errors"
	"fmt"
	"path"
	"time"

	"connectrpc.com/connect/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/starter"
)

const scrapeTimeout = 5 * time.Second

// observer is the interceptor of every call. It gives errors their codes, counts
// calls, and logs who changed or was refused what. It never logs a header, URL or body.
type observer struct {
	log      *zap.Logger
	requests *prometheus.CounterVec
}

func newObserver(log *zap.Logger, metrics prometheus.Registerer) *observer {
	return &observer{log: log, requests: promauto.With(metrics).NewCounterVec(prometheus.CounterOpts{
		Name: "decom_api_requests_total", Help: "API calls, by method and outcome.",
	}, []string{"method", "code"})}
}

func (o *observer) record(ctx context.Context, method, peer, id string, err error) (failure *connect.Error) {
	code := "ok"
	if err != nil {
		failure = coded(err)
		code = failure.Code().String()
	}
	o.requests.WithLabelValues(method, code).Inc()
	// Reads that succeed or are abandoned would drown the rest.
	changes := method == "Create" || method == "Approve" || method == "Amend" || method == "Reschedule" || method == "Cancel"
	if changes || err != nil && ctx.Err() == nil {
		o.log.Info("API call", zap.String("method", method), zap.String("caller", principal(ctx).Name), zap.String("peer", peer),
			zap.String("deletion", fmt.Sprintf("%.300s", id)), zap.String("code", code), zap.NamedError("reason", ownTrouble(failure)))
	}
	return failure
}

// ownTrouble is an error that is safe to log. One about a malformed request may quote it.
func ownTrouble(failure *connect.Error) error {
	if failure == nil || failure.Code() == connect.CodeInvalidArgument {
		return nil
	}
	return errors.New(failure.Message())
}

func (o *observer) intercept(next connect.ServerFunc) connect.ServerFunc {
	return func(ctx context.Context, spec connect.Spec, stream connect.ServerStream) error {
		call := &observedCall{ServerStream: stream}
		err := next(ctx, spec, call)
		info, _ := connect.CallInfoForServerContext(ctx) // the server sets it
		if failure := o.record(ctx, path.Base(spec.Procedure), info.PeerAddr, call.id, err); failure != nil {
			return failure
		}
		return nil
	}
}

// observedCall checks a call's request, and notes which deletion it is about.
type observedCall struct {
	connect.ServerStream
	id string
}

func (c *observedCall) Receive(request any) error {
	if err := c.ServerStream.Receive(request); err != nil {
		return err
	}
	if about, ok := request.(interface{ GetId() string }); ok {
		c.id = about.GetId()
	}
	return checkRequest(request.(proto.Message))
}

func (c *observedCall) Send(response any) error {
	if created, ok := response.(*pb.CreateResponse); ok {
		c.id = created.GetId()
	}
	return c.ServerStream.Send(response)
}

// checkRequest keeps a newer client's option, which may narrow a deletion, from being ignored.
func checkRequest(request proto.Message) error {
	// What comes from a URL has not been through a decoder.
	if _, err := proto.Marshal(request); err != nil {
		return starter.Mark(starter.ErrInvalid, errors.New("the request has text that is not UTF-8"))
	}
	return protorange.Range(request.ProtoReflect(), func(at protopath.Values) error {
		if message, ok := at.Index(-1).Value.Interface().(protoreflect.Message); ok && len(message.GetUnknown()) > 0 {
			return starter.Mark(starter.ErrInvalid, errors.New("the request has a field that this server does not know; upgrade the server"))
		}
		return nil
	})
}

var openDeletionsMetric = prometheus.NewDesc("decom_open_deletions", "Deletions that have not ended, by state.", []string{"state"}, nil)

// openDeletions asks Temporal at each scrape, so that the numbers survive a restart.
type openDeletions struct{ deletions *starter.Service }

func (openDeletions) Describe(out chan<- *prometheus.Desc) { out <- openDeletionsMetric }

func (c openDeletions) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	open, err := starter.AllPages(ctx, c.deletions.List, &pb.ListRequest{Open: true})
	if err != nil {
		out <- prometheus.NewInvalidMetric(openDeletionsMetric, err)
		return
	}
	counts := map[pb.State]float64{}
	for _, d := range open {
		counts[d.GetState()]++
	}
	for state := pb.State_STATE_PLANNING; !starter.Ended(&pb.Deletion{State: state}); state++ {
		out <- prometheus.MustNewConstMetric(openDeletionsMetric, prometheus.GaugeValue, counts[state], state.Name())
	}
}
