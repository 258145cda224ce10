package reconcile

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
)

// reader fills the cache: it lists each feed and, in a watch, follows it from
// there. A feed that fails holds up no other.
type reader struct {
	client *kube.Client
	cache  *cache
	status *status
	log    *slog.Logger
	// changed is told each namespace that needs a new plan. It is nil in a pass.
	changed func(namespace string)

	following sync.WaitGroup
	// endpoints starts that feed, by scope.
	endpoints map[string]*sync.Once
}

// listing is how the first list of a feed ended.
type listing struct {
	feed
	version string
	err     error
}

// list lists every input of a scope at once, and returns the namespaces that have objects.
func (r *reader) list(ctx context.Context, scope string) (listings []listing, namespaces []string) {
	inputs := slices.AppendSeq(r.cache.inputs.required(), maps.Values(r.cache.inputs.routes))
	listings, affected := make([]listing, len(inputs)), make([][]string, len(inputs))
	var lists sync.WaitGroup
	for i, in := range inputs {
		lists.Go(func() { listings[i], affected[i] = r.listFeed(ctx, feed{in, scope}) })
	}
	lists.Wait()
	return listings, slices.Compact(slices.Sorted(slices.Values(slices.Concat(affected...))))
}

func (r *reader) listFeed(ctx context.Context, f feed) (listing, []string) {
	items, version, err := f.input.in(f.scope).List(ctx, r.client)
	if err != nil {
		// The end of a watch is no fault of a feed that it had listed before.
		if ctx.Err() == nil || !r.cache.has(f.input, f.scope) && r.status.feedError(f) == nil {
			r.status.setFeedError(f, err)
		}
		return listing{feed: f, err: err}, nil
	}
	return listing{feed: f, version: version}, r.cache.replace(f, items)
}

// requireEndpoints returns once the EndpointSlices of a namespace's scope have been
// listed, or that has failed.
func (r *reader) requireEndpoints(ctx context.Context, namespace string) {
	scope := namespace
	if r.endpoints[scope] == nil {
		scope = metav1.NamespaceAll
	}
	r.endpoints[scope].Do(func() {
		l, _ := r.listFeed(ctx, feed{r.cache.inputs.endpoints, scope})
		if r.changed != nil {
			r.following.Go(func() { r.followFeed(ctx, l, func(error) {}) })
		}
	})
}

// follow keeps the feeds up to date until ctx ends. It returns once each has
// been tried, and reports whether the scope's Ingresses can be followed.
func (r *reader) follow(ctx context.Context, listings []listing) (usable bool) {
	tried := make(chan bool, len(listings))
	for _, l := range listings {
		r.following.Go(func() {
			var once sync.Once
			r.followFeed(ctx, l, func(err error) {
				once.Do(func() { tried <- l.input.optional() || l.err == nil && !apierrors.IsForbidden(err) })
			})
		})
	}
	usable = true
	for range listings {
		usable = <-tried && usable
	}
	return usable
}

// followFeed calls tried with the outcome of each attempt to watch.
func (r *reader) followFeed(ctx context.Context, l listing, tried func(error)) {
	defer tried(nil)
	delays := backoff.NewExponentialBackOff(backoff.WithMaxInterval(20*time.Second), backoff.WithMaxElapsedTime(0))
	for {
		began := time.Now()
		if l.version == "" {
			tried(l.err)
		} else {
			l.version = r.watch(ctx, l, tried)
		}
		// A watch that has run its course is opened again at once.
		if time.Since(began) > time.Minute {
			delays.Reset()
		} else if !pause(ctx, delays.NextBackOff()) {
			return
		}
		if l.version == "" {
			var affected []string
			l, affected = r.listFeed(ctx, l.feed)
			r.notify(affected)
		}
	}
}

// watch returns the version to go on from, or "" if the feed has to be listed again.
func (r *reader) watch(ctx context.Context, l listing, tried func(error)) string {
	changes, err := l.input.in(l.scope).Watch(ctx, r.client, l.version)
	if ctx.Err() == nil && r.status.setFeedError(l.feed, err) && err != nil {
		r.log.Warn("Lost the watch", "error", err)
	}
	switch tried(err); {
	case apierrors.IsResourceExpired(err), apierrors.IsGone(err), apierrors.IsNotFound(err):
		return ""
	case err != nil:
		return l.version
	}
	return changes.Each(l.version, func(namespace, name string, item object) { r.notify(r.cache.put(l.feed, namespace, name, item)) })
}

func (r *reader) notify(namespaces []string) {
	for _, namespace := range namespaces {
		r.changed(namespace)
	}
}

// pause reports whether the time passed before ctx ended.
func pause(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return ctx.Err() == nil
	}
}
