// Package client calls a decom server. It links neither Temporal nor a cloud's SDK.
package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"connectrpc.com/connect/v2"
	"connectrpc.com/connect/v2/connecthttp"

	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/api/decom/v1/decomv1connect"
)

const (
	// How long a watch rides out a server that is restarting.
	outagePatience = 2 * time.Minute
	reconnectPause = 500 * time.Millisecond
	// This fits the largest deletion, and Connect's default does not.
	maxReplyBytes = 64 << 20
)

// Kinds carries the service's errors over the wire, both ways.
var Kinds = map[connect.Code]error{
	connect.CodeNotFound:           pb.ErrUnknown,
	connect.CodeFailedPrecondition: pb.ErrEnded,
	connect.CodeInvalidArgument:    pb.ErrInvalid,
	connect.CodePermissionDenied:   pb.ErrDenied,
	connect.CodeAborted:            pb.ErrRefused,
}

// Client is the deletion service on a server. Its methods and kinds of error are starter.Service's.
type Client struct {
	decomv1connect.DeletionServiceClient
	server string
}

// New returns a client of the server at a URL. It asks token for each
// call, so that a token that is rotated keeps working.
func New(server string, token func() (string, error)) *Client {
	c := &Client{server: server}
	transport := connecthttp.NewTransport(bearerClient(token), server, connecthttp.WithReadMaxBytes(maxReplyBytes))
	c.DeletionServiceClient = decomv1connect.NewDeletionServiceClient(connect.NewClient(transport, c.plainErrors))
	return c
}

// bearerClient follows no redirect, so the token goes only where it was meant to.
type bearerClient func() (string, error)

func (token bearerClient) Do(r *http.Request) (*http.Response, error) {
	secret, err := token()
	if err != nil {
		return nil, connect.NewError(connect.CodeUnauthenticated, err.Error())
	}
	r.Header.Set("Authorization", "Bearer "+secret)
	// A server that knew the deadline could give up a moment before the caller, who would take that for a failure.
	r.Header.Del("Connect-Timeout-Ms")
	return http.DefaultTransport.RoundTrip(r)
}

// plainErrors leaves a watch its codes, which tell it whether to reconnect.
func (c *Client) plainErrors(next connect.ClientFunc) connect.ClientFunc {
	return func(ctx context.Context, spec connect.Spec) (connect.ClientStream, error) {
		stream, err := next(ctx, spec)
		if spec.StreamType != connect.StreamTypeUnary {
			return stream, err
		}
		return plainCall{stream, c}, c.plainly(err)
	}
}

type plainCall struct {
	connect.ClientStream
	client *Client
}

func (c plainCall) Send(request any) error { return c.client.plainly(c.ClientStream.Send(request)) }
func (c plainCall) CloseSend() error       { return c.client.plainly(c.ClientStream.CloseSend()) }
func (c plainCall) Receive(reply any) error {
	return c.client.plainly(c.ClientStream.Receive(reply))
}

func (c *Client) plainly(err error) error {
	failure, ok := errors.AsType[*connect.Error](err)
	if !ok || errors.Is(err, io.EOF) {
		return err
	}
	// What failed on this side has a cause, and is no verdict of the server's.
	if kind := Kinds[failure.Code()]; kind != nil && failure.Unwrap() == nil {
		return pb.Mark(kind, errors.New(failure.Message()))
	}
	return fmt.Errorf("server %s: %s", c.server, failure.Message())
}

// Watch sends the deletion now and after each change, until it ends or send
// fails. It reconnects when the server restarts or a proxy drops the stream.
func (c *Client) Watch(ctx context.Context, in *pb.WatchRequest, send func(*pb.WatchResponse) error) error {
	for connected := time.Now(); ; {
		stream, err := c.DeletionServiceClient.Watch(ctx, in)
		if err == nil {
			var change *pb.WatchResponse
			heard := false
			for change, err = stream.Receive(); err == nil; change, err = stream.Receive() {
				heard = true
				if err := send(change); err != nil || change.GetDeletion().GetState().Ended() {
					stream.Close()
					return err
				}
			}
			if errors.Is(err, io.EOF) {
				err = errors.New("the server ended the watch before the deletion had ended")
			}
			stream.Close()
			if heard {
				connected = time.Now()
			}
		}
		final := []connect.Code{connect.CodeUnauthenticated, connect.CodePermissionDenied, connect.CodeNotFound}
		if slices.Contains(final, connect.CodeOf(err)) || time.Since(connected) > outagePatience {
			return c.plainly(err)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(reconnectPause):
		}
	}
}
