package kube

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"
)

const (
	// The server is asked to end each watch after watchLength. One that is still open
	// at watchDeadline has lost its server, as can happen unnoticed behind a proxy.
	watchLength   = 30 * time.Second
	watchDeadline = watchLength + 5*time.Second
)

var errSilent = fmt.Errorf("the connection went silent, and was given up after %s", watchDeadline)

// Observer is told what happens in a watch.
type Observer[T comparable] struct {
	// Opened is called once the server has accepted the watch.
	Opened func()
	// Changed gets the zero T for an object that is gone or of no interest.
	Changed func(namespace, name string, item T)
}

// Watch follows the changes after a resource version until the stream ends, which
// is no error. It returns the version to go on from, or "" if changes may have been
// lost and the collection has to be listed again.
func (s Source[T]) Watch(ctx context.Context, c *Client, version string, observer Observer[T]) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, watchDeadline, errSilent)
	defer cancel()
	version, err := s.watch(ctx, c, version, observer)
	if err != nil {
		return version, fmt.Errorf("watch %s: %w", s.Ref, err)
	}
	return version, nil
}

func (s Source[T]) watch(ctx context.Context, c *Client, version string, observer Observer[T]) (string, error) {
	stream, err := s.request(c).
		Param("watch", "true").
		Param("allowWatchBookmarks", "true").
		Param("resourceVersion", version).
		Param("timeoutSeconds", strconv.Itoa(int(watchLength.Seconds()))).
		Watch(ctx)
	if Expired(err) || apierrors.IsNotFound(err) {
		return "", err
	}
	if err != nil {
		return version, err
	}
	defer stream.Stop()
	// client-go answers a timeout or a dropped connection with an empty stream.
	if _, open := stream.(*watch.StreamWatcher); !open {
		return version, errors.New("the connection timed out or was dropped")
	}
	observer.Opened()
	for event := range stream.ResultChan() {
		if ctx.Err() != nil {
			break
		}
		object, isObject := event.Object.(Object)
		if event.Type == watch.Error || !isObject {
			return "", apierrors.FromObject(event.Object)
		}
		version = object.GetResourceVersion()
		switch event.Type {
		case watch.Added, watch.Modified:
			observer.Changed(namespaceOf(object), object.GetName(), s.Keep(object))
		case watch.Deleted:
			var none T
			observer.Changed(namespaceOf(object), object.GetName(), none)
		}
	}
	return version, context.Cause(ctx)
}

// Expired reports whether the server no longer has the changes that a watch asked for.
func Expired(err error) bool { return apierrors.IsResourceExpired(err) || apierrors.IsGone(err) }
