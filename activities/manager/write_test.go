package manager

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/decom-project/decom/activities"
)

func TestOnlyAWebhooksFailureBlocksAWrite(t *testing.T) {
	for message, class := range map[string]activities.Class{
		`failed calling webhook "rancher.cattle.io.clusters": no endpoints available`: activities.Blocked,
		"etcdserver: leader changed": activities.Wait,
	} {
		problem, ok := errors.AsType[*activities.Error](classifyWrite(apierrors.NewInternalError(errors.New(message))))
		require.True(t, ok)
		assert.Equal(t, class, problem.Class, message)
	}
}
