package gcp

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/decom-project/decom/activities"
)

func TestAnOperationAmongManyIsReadSeldomAndItsFailureIsHeard(t *testing.T) {
	for count, wantReads := range map[int]int{1: 30, 200: 2} {
		synctest.Test(t, func(t *testing.T) {
			var started Operations
			disk, began, reads := activities.NewResource(DiskKind, "d", ""), time.Now(), 0
			require.NoError(t, started.Started(disk, func(context.Context) (bool, string, error) {
				reads++
				return time.Since(began) >= 30*time.Second, "in use", nil
			}, nil))
			var seen activities.Sighting
			for range 60 {
				time.Sleep(time.Second)
				seen = started.SightingAmong(t.Context(), disk, count)
			}
			assert.Equal(t, activities.Sighting{Failure: "in use"}, seen)
			assert.Equal(t, wantReads, reads)
		})
	}
}
