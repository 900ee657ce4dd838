package awsapi

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestUseCountsTheWorstRunOfCalls(t *testing.T) {
	m := newMeter(Bucket{Burst: 40, Refill: 10})
	for range 10 {
		m.take(0)
	}
	assert.InDelta(t, 0.25, m.use(), 0.001, "a quarter of the burst")
	for i := range 801 {
		m.take(time.Hour + time.Duration(i)*time.Second/8)
	}
	assert.InDelta(t, 801.0/1040, m.use(), 0.001, "the quiet hour before makes up for nothing")
}
