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

const (
	// reopenGap keeps a server that ends every watch at once from causing a busy loop.
	reopenGap = 100 * time.Millisecond
	// A feed that fails is tried again after delays between these.
	firstFeedDelay = 250 * time.Millisecond
	lastFeedDelay  = 5 * time.Second
)

// reader fills the cache: it lists each feed and, in a watch, follows it from
// there. A feed that fails holds up no other.
type reader struct {
	client   *kube.Client
	cache    *cache
	status   *status
	log      *slog.Logger
	watching bool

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

// list lists every input of a scope at once.
func (r *reader) list(ctx context.Context, scope string) []listing {
	inputs := slices.AppendSeq(r.cache.inputs.required(), maps.Values(r.cache.inputs.routes))
	listings := make([]listing, len(inputs))
	var lists sync.WaitGroup
	for i, in := range inputs {
		lists.Go(func() { listings[i] = r.listFeed(ctx, feed{in, scope}) })
	}
	lists.Wait()
	return listings
}

func (r *reader) listFeed(ctx context.Context, f feed) listing {
	items, version, err := f.input.in(f.scope).List(ctx, r.client)
	if err != nil {
		// The end of a watch is no fault of a feed that it had listed before.
		if ctx.Err() == nil || !r.cache.has(f.input, f.scope) && r.status.feedError(f) == nil {
			r.status.setFeedError(f, err)
		}
		return listing{feed: f, err: err}
	}
	r.cache.replace(f, items)
	return listing{feed: f, version: version}
}

// requireEndpoints returns once the EndpointSlices of a namespace's scope have been
// listed, or that has failed.
func (r *reader) requireEndpoints(ctx context.Context, namespace string) {
	scope := namespace
	if r.endpoints[scope] == nil {
		scope = metav1.NamespaceAll
	}
	r.endpoints[scope].Do(func() {
		l := r.listFeed(ctx, feed{r.cache.inputs.endpoints, scope})
		if r.watching {
			r.following.Go(func() { r.followFeed(ctx, l, func(error) {}) })
		}
	})
}

// follow keeps the feeds up to date until ctx ends. It returns once each has been
// tried, and reports whether the scope's Ingresses can be followed, now or later.
func (r *reader) follow(ctx context.Context, listings []listing) (usable bool) {
	tried := make(chan bool, len(listings))
	for _, l := range listings {
		r.following.Go(func() {
			var once sync.Once
			r.followFeed(ctx, l, func(err error) {
				hopeless := apierrors.IsForbidden(err) || (l.err != nil && !kube.Retriable(l.err))
				once.Do(func() { tried <- l.input.optional() || !hopeless })
			})
		})
	}
	usable = true
	for range listings {
		usable = <-tried && usable
	}
	return usable
}

// followFeed calls tried with the outcome of each attempt to watch. Only errors back off.
func (r *reader) followFeed(ctx context.Context, l listing, tried func(error)) {
	defer tried(nil)
	delays := backoff.NewExponentialBackOff(backoff.WithInitialInterval(firstFeedDelay), backoff.WithMaxInterval(lastFeedDelay), backoff.WithMaxElapsedTime(0))
	for {
		began := time.Now()
		if l.err == nil {
			l.version, l.err = r.watch(ctx, l, func() { tried(nil) })
		}
		tried(l.err)
		// A watch that had worked for a while is opened again at once, however it ended.
		delay := reopenGap
		if l.err == nil || time.Since(began) > lastFeedDelay {
			delays.Reset()
		} else {
			delay = delays.NextBackOff()
		}
		if !pause(ctx, delay-time.Since(began)) {
			return
		}
		l.err = nil
		if l.version == "" {
			l = r.listFeed(ctx, l.feed)
		}
	}
}

// watch returns the version to go on from, or "" if the feed has to be listed again.
func (r *reader) watch(ctx context.Context, l listing, opened func()) (string, error) {
	version, err := l.input.in(l.scope).Watch(ctx, r.client, l.version, kube.Observer[object]{
		Opened: func() {
			r.status.setFeedError(l.feed, nil)
			opened()
		},
		Changed: func(namespace, name string, item object) { r.cache.put(l.feed, namespace, name, item) },
	})
	if err != nil && ctx.Err() == nil && r.status.setFeedError(l.feed, err) {
		r.log.Warn("Lost the watch", "error", err)
	}
	return version, err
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
