package activities

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/temporal"
)

func TestHeartbeatsSlowDownButStayInsideTheirTimeout(t *testing.T) {
	assert.Equal(t, time.Second, heartbeatInterval(3, 8*time.Second))
	assert.Equal(t, 27*time.Second, heartbeatInterval(3000, time.Minute))
}

func TestOnlyASlowHeartbeatIsSentAgain(t *testing.T) {
	slow := serviceerror.NewDeadlineExceeded("busy")
	for name, c := range map[string]struct {
		replies []error
		sent    bool
	}{
		"slow":      {[]error{slow, slow, nil}, true},
		"cancelled": {[]error{slow, temporal.NewCanceledError()}, false},
		"timed out": {[]error{slow, slow, slow, slow}, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			h := &heart{timeout: 35 * time.Second, send: func(context.Context) (reply error) {
				time.Sleep(10 * time.Second)
				reply, c.replies = c.replies[0], c.replies[1:]
				return reply
			}}
			h.last.Store(new(time.Now()))
			assert.Equal(t, c.sent, h.sendPatiently(t.Context()), name)
			assert.Empty(t, c.replies, name)
		})
	}
}

func TestAStepAsksWhetherItIsStillWantedBeforeItDeletes(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	h := &heart{send: func(context.Context) error {
		stop()
		return temporal.NewCanceledError()
	}}
	guard := h.guarding(func(context.Context) error { return nil })
	h.last.Store(new(time.Now().Add(time.Hour)))
	require.NoError(t, guard(ctx))
	h.last.Store(new(time.Now().Add(-2 * freshHeartbeat)))
	assert.ErrorIs(t, guard(ctx), context.Canceled)
}
