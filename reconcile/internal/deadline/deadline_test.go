package deadline

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestTimeoutCutsASleepShortAndNamesItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := WithTimeout(t.Context(), time.Minute)
		defer cancel()
		began := time.Now()
		assert.True(t, Sleep(ctx, time.Second))
		assert.False(t, Sleep(ctx, time.Hour))
		assert.Equal(t, time.Minute, time.Since(began))
		assert.ErrorIs(t, context.Cause(ctx), ErrOutOfTime)
		assert.EqualError(t, context.Cause(ctx), "the pass ran out of time after 1m0s")
	})
}

func TestTimeoutOfZeroSetsNoDeadline(t *testing.T) {
	ctx, cancel := WithTimeout(t.Context(), 0)
	_, hasDeadline := ctx.Deadline()
	assert.False(t, hasDeadline)
	cancel()
	assert.Equal(t, context.Canceled, context.Cause(ctx))
	assert.False(t, Sleep(ctx, 0), "the end counts even if the time has passed too")
}
