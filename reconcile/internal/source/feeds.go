package source

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/myorg/ingress-reconciler/reconcile/internal/deadline"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
)

const (
	// reopenGap keeps a server that ends every watch at once from causing a busy loop.
	reopenGap = 100 * time.Millisecond
	// A feed that fails is tried again after delays between these.
	firstFeedDelay = 250 * time.Millisecond
	lastFeedDelay  = 5 * time.Second
)

// Feeds fill a cache: they list each input and, in a watch, follow it from
// there. A feed that fails holds up no other.
type Feeds struct {
	client *kube.Client
	cache  *Cache
	log    *slog.Logger

	// Down holds the feeds that cannot be read.
	Down      Down
	following sync.WaitGroup
}

// NewFeeds makes no request.
func NewFeeds(client *kube.Client, cache *Cache, log *slog.Logger) *Feeds {
	return &Feeds{client: client, cache: cache, log: log}
}

// Listing is how the list of one feed ended.
type Listing struct {
	feed    feed
	version string
	err     error
}

// List lists every input at once, in one namespace or, for "", in all.
func (f *Feeds) List(ctx context.Context, list string) []Listing {
	inputs := slices.AppendSeq(f.cache.inputs.required(), maps.Values(f.cache.inputs.Routes))
	listings := make([]Listing, len(inputs))
	var requests sync.WaitGroup
	for i, input := range inputs {
		requests.Go(func() { listings[i] = f.list(ctx, feed{input, list}) })
	}
	requests.Wait()
	return listings
}

func (f *Feeds) list(ctx context.Context, from feed) Listing {
	items, version, err := from.input.in(from.list).List(ctx, f.client)
	if err == nil {
		f.cache.replace(from, items)
		return Listing{feed: from, version: version}
	}
	// The end of the run says nothing new about a feed that was listed, or has failed, before.
	triedBefore := f.cache.has(from.input, from.list) || f.Down.has(from)
	if ctx.Err() == nil || !triedBefore {
		f.Down.set(from, err)
	}
	return Listing{feed: from, err: err}
}

// Follow keeps the feeds up to date until ctx ends. It returns once each has been
// tried, and reports whether the Ingresses can be followed, now or later.
func (f *Feeds) Follow(ctx context.Context, listings []Listing) bool {
	verdicts := make(chan bool, len(listings))
	for _, listing := range listings {
		var once sync.Once
		tried := func(err error) {
			listFailedForGood := listing.err != nil && !kube.Retriable(listing.err)
			hopeless := listFailedForGood || apierrors.IsForbidden(err)
			once.Do(func() { verdicts <- listing.feed.input.optional() || !hopeless })
		}
		f.following.Go(func() { f.follow(ctx, listing, tried) })
	}
	usable := true
	for range listings {
		if !<-verdicts {
			usable = false
		}
	}
	return usable
}

// Wait returns once every feed has ended. Their context must have ended.
func (f *Feeds) Wait() { f.following.Wait() }

// follow calls tried with the outcome of each attempt to watch. Only errors back off.
func (f *Feeds) follow(ctx context.Context, at Listing, tried func(error)) {
	defer tried(nil)
	delays := backoff.NewExponentialBackOff(
		backoff.WithInitialInterval(firstFeedDelay),
		backoff.WithMaxInterval(lastFeedDelay),
		backoff.WithMaxElapsedTime(0),
	)
	for {
		began := time.Now()
		if at.err == nil {
			at.version, at.err = f.watch(ctx, at, func() { tried(nil) })
		}
		tried(at.err)
		// A watch that had worked for a while is opened again at once, however it ended.
		delay := reopenGap
		if at.err == nil || time.Since(began) > lastFeedDelay {
			delays.Reset()
		} else {
			delay = delays.NextBackOff()
		}
		if !deadline.Sleep(ctx, delay-time.Since(began)) {
			return
		}
		at.err = nil
		if at.version == "" {
			at = f.list(ctx, at.feed)
		}
	}
}

// watch returns the version to go on from, or "" if the feed has to be listed again.
func (f *Feeds) watch(ctx context.Context, at Listing, opened func()) (string, error) {
	version, err := at.feed.input.in(at.feed.list).Watch(ctx, f.client, at.version, kube.Observer[item]{
		Opened: func() {
			f.Down.set(at.feed, nil)
			opened()
		},
		Changed: func(namespace, name string, changed item) { f.cache.put(at.feed, namespace, name, changed) },
	})
	if err == nil || ctx.Err() != nil {
		return version, err
	}
	if !f.Down.has(at.feed) {
		f.log.Warn("Lost the watch", "error", err)
	}
	f.Down.set(at.feed, err)
	return version, err
}
