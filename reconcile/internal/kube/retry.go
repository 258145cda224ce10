package kube

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

const maxRetries = 5

// ErrStopped means that the context ended before the request was sent, or was
// sent again.
var ErrStopped = errors.New("the run stopped")

// Stopped returns the error for work that the end of ctx kept from starting, or
// from being tried again after the last error, which may be nil.
func Stopped(ctx context.Context, last error) error {
	if last == nil {
		return fmt.Errorf("%w: %w", ErrStopped, context.Cause(ctx))
	}
	return fmt.Errorf("%w: %w, after: %w", ErrStopped, context.Cause(ctx), last)
}

// Retry tries a request until it succeeds, fails for good, runs out of retries
// or ctx ends. It returns the error of the last attempt. It is for reads and
// Events: package queue retries the writes to routes and bridges.
func (c *Client) Retry(ctx context.Context, attempt func() error) error {
	if ctx.Err() != nil {
		return Stopped(ctx, nil)
	}
	delays := backoff.NewExponentialBackOff(
		backoff.WithInitialInterval(100*time.Millisecond),
		backoff.WithMultiplier(2),
		backoff.WithMaxElapsedTime(0),
	)
	for retries := 0; ; retries++ {
		err := attempt()
		if !Retriable(err) || retries == maxRetries {
			return err
		}
		delay := RetryAfter(err) + delays.NextBackOff()
		c.log.Debug("Retrying request", "delay", delay, "error", err)
		select {
		case <-ctx.Done():
			return Stopped(ctx, err)
		case <-time.After(delay):
		}
	}
}

// delayedError carries a Retry-After header that the reply's Status lacks.
type delayedError struct {
	error
	delay time.Duration
}

func (e delayedError) Unwrap() error { return e.error }

// RetryAfter returns how long the server asked its client to wait, or zero.
func RetryAfter(err error) time.Duration {
	if delayed, ok := errors.AsType[delayedError](err); ok {
		return delayed.delay
	}
	seconds, _ := apierrors.SuggestsClientDelay(err)
	return time.Duration(seconds) * time.Second
}
