// Package deadline bounds a run's work and its waits.
package deadline

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// ErrOutOfTime is wrapped by the cause of a context that WithTimeout has ended.
var ErrOutOfTime = errors.New("the pass ran out of time")

// WithTimeout sets no deadline for a timeout of zero.
func WithTimeout(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, timeout, fmt.Errorf("%w after %s", ErrOutOfTime, timeout))
}

// Sleep reports whether the time passed before ctx ended.
func Sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return ctx.Err() == nil
	}
}
