package kube

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"

	"k8s.io/apimachinery/pkg/watch"
)

// Watch is an open stream of the changes to a Source.
type Watch[T comparable] struct {
	stream watch.Interface
	keep   func(Object) T
}

// Watch opens the stream of changes after a resource version.
func (s Source[T]) Watch(ctx context.Context, c *Client, version string) (Watch[T], error) {
	stream, err := s.request(c).Param("watch", "true").Param("allowWatchBookmarks", "true").Param("resourceVersion", version).
		Param("timeoutSeconds", strconv.Itoa(300+rand.IntN(300))).Watch(ctx)
	// client-go answers a timeout or a dropped connection with an empty stream.
	if _, open := stream.(*watch.StreamWatcher); err == nil && !open {
		err = errors.New("the connection timed out or was dropped")
	}
	if err != nil {
		return Watch[T]{}, fmt.Errorf("watch %s: %w", s.Ref, err)
	}
	return Watch[T]{stream, s.Keep}, nil
}

// Each calls changed until the stream ends, with the zero T for an object that is
// gone or of no interest. It returns the version to go on from, which is empty if
// changes were lost and the collection has to be listed again.
func (w Watch[T]) Each(version string, changed func(namespace, name string, item T)) string {
	defer w.stream.Stop()
	for event := range w.stream.ResultChan() {
		object, ok := event.Object.(Object)
		if !ok || event.Type == watch.Error {
			return ""
		}
		var item T
		switch version = object.GetResourceVersion(); event.Type {
		case watch.Bookmark:
			continue
		case watch.Added, watch.Modified:
			item = w.keep(object)
		}
		changed(namespaceOf(object), object.GetName(), item)
	}
	return version
}
