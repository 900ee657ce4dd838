// Package embedded runs the real Temporal server inside this process, on
// SQLite in a state folder.
//
// Any number of processes may share a folder. The one that holds its lock
// hosts the server; the others attach to it over loopback and stand by to take
// over. Every port demands the certificate kept in the folder, so only the
// folder's owner can use the server.
package embedded

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/gofrs/flock"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const (
	// pollInterval paces the looks at the lock and at the address file. Each
	// is a few system calls, and the interval adds to every takeover.
	pollInterval = 50 * time.Millisecond

	// hostPatience is how long a host may take to answer. One that is starting
	// needs seconds on a busy machine; one that is suspended never will.
	hostPatience = 30 * time.Second
)

// A Connection is one process's share in the server of a state folder.
type Connection struct {
	folder   folder
	log      *zap.Logger
	lock     *flock.Flock
	identity *identity

	failed   chan error
	cancel   context.CancelFunc
	done     chan struct{}
	closeErr error // set before done is closed
}

// Connect hosts the server for the state folder dir, or attaches to the
// process that does. ctx bounds only the connecting.
func Connect(ctx context.Context, dir string, log *zap.Logger) (*Connection, error) {
	f, err := prepareFolder(dir)
	if err != nil {
		return nil, err
	}
	grpcLog.Store(log.Named("grpc"))
	c := &Connection{
		folder: f,
		log:    log,
		lock:   flock.New(f.lockFile()),
		failed: make(chan error, 1),
		done:   make(chan struct{}),
	}
	h, err := c.hostOrAttach(ctx)
	if err != nil {
		return nil, err
	}
	ctx, c.cancel = context.WithCancel(context.WithoutCancel(ctx))
	go c.supervise(ctx, h)
	return c, nil
}

// ClientOptions returns the options for a client of the server. The client
// follows the server from one hosting process to the next.
func (c *Connection) ClientOptions() client.Options {
	return client.Options{
		// Only a label: the dialer finds the address.
		HostPort:  "passthrough:///" + serverName,
		Namespace: namespace,
		ConnectionOptions: client.ConnectionOptions{
			TLS:                  c.identity.clientConfig(),
			GetSystemInfoTimeout: hostPatience,
			// On loopback it would only cost time and memory.
			GrpcCompression: &client.GrpcCompressionNone{},
			DialOptions: []grpc.DialOption{
				grpc.WithContextDialer(c.awaitHost),
				grpc.WithChainUnaryInterceptor(greetPatiently, paceWrites()),
				grpc.WithConnectParams(grpc.ConnectParams{
					Backoff:           backoff.Config{BaseDelay: pollInterval, Multiplier: 1, MaxDelay: pollInterval},
					MinConnectTimeout: hostPatience,
				}),
			},
		},
	}
}

// Failed yields an error if this process had to take over the server and could
// not, or if the server it hosts broke down or ran out of room.
func (c *Connection) Failed() <-chan error {
	return c.failed
}

// Close stops the server if this process hosts it, which lets an attached
// process take over. Stop workers and close clients first.
func (c *Connection) Close() error {
	c.cancel()
	<-c.done
	return c.closeErr
}

// hostOrAttach returns once a server answers. The host is nil if it is another
// process's.
func (c *Connection) hostOrAttach(ctx context.Context) (*host, error) {
	patience, cancel := context.WithTimeout(ctx, hostPatience)
	defer cancel()
	for {
		h, err := c.tryToHost(ctx)
		if err != nil {
			return nil, err
		}
		if h != nil {
			c.identity = h.identity
			return h, nil
		}
		if c.identity, err = c.greetHost(patience); err == nil {
			return nil, nil
		}
		if !pause(patience) {
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
			return nil, fmt.Errorf("the decom process that holds %s does not answer (%w); if it is suspended, resume or end it",
				c.folder.lockFile(), err)
		}
	}
}

// tryToHost starts the server, or returns nil if another process has the lock.
func (c *Connection) tryToHost(ctx context.Context) (*host, error) {
	locked, err := c.lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", c.folder.lockFile(), err)
	}
	if !locked {
		return nil, nil
	}
	return startHost(ctx, c.folder, c.lock, freePorts, c.log)
}

// supervise lasts until Close: it stands by while another process hosts, and
// then watches over this one's server.
func (c *Connection) supervise(ctx context.Context, h *host) {
	defer close(c.done)
	for h == nil {
		if !pause(ctx) {
			return
		}
		var err error
		if h, err = c.tryToHost(ctx); err != nil {
			if ctx.Err() == nil {
				c.failed <- fmt.Errorf("take over the Temporal server: %w", err)
			}
			return
		}
	}
	if err := h.watch(ctx); err != nil {
		c.failed <- err
	}
	c.closeErr = h.stop()
}

// greetHost returns the folder's identity once a server has proved to hold it.
// A bare connection would not do: a dead host's port may be anyone's by now.
func (c *Connection) greetHost(ctx context.Context) (*identity, error) {
	id, err := loadIdentity(c.folder.identityFile())
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	conn, err := c.dialHost(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	return id, tls.Client(conn, id.clientConfig()).HandshakeContext(ctx)
}

// awaitHost is the clients' dialer. It waits through a takeover, so that calls
// queue for the new host instead of failing into the SDK's growing backoff.
func (c *Connection) awaitHost(ctx context.Context, _ string) (net.Conn, error) {
	for {
		conn, err := c.dialHost(ctx)
		if err == nil || !pause(ctx) {
			return conn, err
		}
	}
}

// greetPatiently repeats a client's first call, the only one that the SDK does not.
// Temporal listens a moment before it serves, and a host may exit at any time.
func greetPatiently(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	for {
		err := invoke(ctx, method, request, reply, conn, options...)
		if method != workflowservice.WorkflowService_GetSystemInfo_FullMethodName || status.Code(err) != codes.Unavailable || !pause(ctx) {
			return err
		}
	}
}

func (c *Connection) dialHost(ctx context.Context) (net.Conn, error) {
	address, err := os.ReadFile(c.folder.addressFile())
	if errors.Is(err, os.ErrNotExist) {
		return nil, errors.New("no server has started")
	}
	if err != nil {
		return nil, err
	}
	return new(net.Dialer).DialContext(ctx, "tcp", string(address))
}

// pause waits for one poll interval, and reports whether ctx is still live.
func pause(ctx context.Context) bool { return rest(ctx, pollInterval) }

func rest(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
	return ctx.Err() == nil
}
