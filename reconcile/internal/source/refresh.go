package source

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/reconcile/internal/snapshot"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// Refresher reads a namespace again, where the cache is not to be believed. The
// routes of a namespace share its reads. It is safe for concurrent use.
type Refresher struct {
	// ForPerson has it do without other namespaces and EndpointSlices that may not be read. The snapshot then says so.
	ForPerson bool

	scope  *config.Scope
	client *kube.Client
	inputs Inputs

	moments atomic.Int64

	mutex sync.Mutex
	reads map[readKey]*sharedRead
}

// NewRefresher makes no request.
func NewRefresher(scope *config.Scope, client *kube.Client) *Refresher {
	return &Refresher{scope: scope, client: client, inputs: NewInputs(scope), reads: map[readKey]*sharedRead{}}
}

// Moment orders reads and writes. Unlike two readings of a clock, no two are equal.
type Moment int64

// Now returns a moment that is after all earlier ones.
func (r *Refresher) Now() Moment { return Moment(r.moments.Add(1)) }

// readKey says what to read of a namespace beside its Services and their EndpointSlices.
type readKey struct {
	namespace string
	// onBehalfOf is the other namespace whose routes look into this one, if any.
	onBehalfOf string
	// withIngresses is for writes to bridges, which no admission reply checks.
	withIngresses bool
}

type sharedRead struct {
	// busy is a lock on the other fields, for which a route can give up waiting.
	busy     chan struct{}
	started  Moment
	snapshot snapshot.Snapshot
	err      error
}

// ReadError keeps a failed read from being taken for a failed write.
type ReadError struct{ Err error }

func (e ReadError) Error() string { return e.Err.Error() }
func (e ReadError) Unwrap() error { return e.Err }

// IsReadError reports whether the error wraps a ReadError.
func IsReadError(err error) bool {
	_, is := errors.AsType[ReadError](err)
	return is
}

// Refresh returns a route's snapshot from reads that started after the given moment.
func (r *Refresher) Refresh(ctx context.Context, route *snapshot.Route, after Moment) (snapshot.Snapshot, error) {
	own, err := r.shared(ctx, readKey{namespace: route.Namespace}, after)
	if err != nil {
		return snapshot.Snapshot{}, err
	}
	return r.addForeign(ctx, route, own, after)
}

// RefreshWithIngress is Refresh for an Ingress that is read again too.
func (r *Refresher) RefreshWithIngress(
	ctx context.Context, ingress *snapshot.Route, after Moment,
) (*snapshot.Route, snapshot.Snapshot, error) {
	key := readKey{namespace: ingress.Namespace, withIngresses: true}
	own, err := r.shared(ctx, key, after)
	if err != nil {
		return nil, snapshot.Snapshot{}, err
	}
	latest := own.Find(ingress)
	if latest == nil {
		latest = snapshot.FormerIngress(ingress.Namespace, ingress.Name)
		// It may only have stopped passing the filter, so its bridges must be left alone.
		if r.scope.FiltersRoutes() {
			return latest, snapshot.Snapshot{}, nil
		}
	}
	own, err = r.addForeign(ctx, latest, own, after)
	return latest, own, err
}

func (r *Refresher) addForeign(ctx context.Context, route *snapshot.Route, own snapshot.Snapshot, after Moment) (snapshot.Snapshot, error) {
	others := catalog.Catalog{}
	for _, namespace := range route.Foreign {
		key := readKey{namespace: namespace, onBehalfOf: route.Namespace}
		other, err := r.shared(ctx, key, after)
		switch {
		case apierrors.IsForbidden(err) && (r.ForPerson || route.LooksOutside(r.scope)):
			own.Forbidden = err
		case err != nil:
			return snapshot.Snapshot{}, err
		default:
			others[namespace] = other.Catalog[namespace]
			own.LacksForeignSlices = cmp.Or(own.LacksForeignSlices, other.LacksSlices)
		}
	}
	return own.With(route.Namespace, others), nil
}

// shared returns the latest read if that started late enough, and otherwise makes one.
func (r *Refresher) shared(ctx context.Context, key readKey, after Moment) (snapshot.Snapshot, error) {
	read := r.lookUp(key)
	select {
	case read.busy <- struct{}{}:
		defer func() { <-read.busy }()
	case <-ctx.Done():
		return snapshot.Snapshot{}, ReadError{kube.Stopped(ctx, nil)}
	}
	if read.started > after {
		return read.snapshot, read.err
	}
	started := r.Now()
	var contents snapshot.Contents
	err := r.read(ctx, key, &contents)
	if err != nil {
		err = ReadError{err}
	}
	// The failure is not shared if it may come from this route's deadline.
	if err != nil && ctx.Err() != nil {
		return snapshot.Snapshot{}, err
	}
	read.started = started
	read.snapshot = contents.Snapshot(key.namespace)
	read.err = err
	// A read is kept for longer the larger it is, which keeps the cost of reading linear.
	keep := time.Second + time.Duration(len(contents.Services))*2*time.Millisecond
	time.AfterFunc(keep, func() { r.forget(key, read) })
	return read.snapshot, err
}

func (r *Refresher) lookUp(key readKey) *sharedRead {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.reads[key] == nil {
		r.reads[key] = &sharedRead{busy: make(chan struct{}, 1)}
	}
	return r.reads[key]
}

func (r *Refresher) forget(key readKey, read *sharedRead) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.reads[key] == read {
		delete(r.reads, key)
	}
}

// read lists routes before Services, so that it has every Service that a route
// was admitted with. It lists nothing in another namespace unless that consents.
func (r *Refresher) read(ctx context.Context, key readKey, contents *snapshot.Contents) error {
	var inputs []*Input
	if key.withIngresses {
		inputs = append(inputs, r.inputs.Routes[route.Ingress])
	}
	if key.onBehalfOf != "" {
		consent, err := ReadConsent(ctx, r.client, r.scope.Config, key.namespace)
		if !consent.Allows(key.onBehalfOf) {
			return err
		}
		contents.Consents = append(contents.Consents, consent)
	} else if r.inputs.BridgeSlices != nil {
		inputs = append(inputs, r.inputs.BridgeSlices)
	}
	// A Service that was made after its EndpointSlices were read would look unready.
	for _, input := range append(inputs, r.inputs.Services, r.inputs.Endpoints) {
		items, _, err := input.in(key.namespace).List(ctx, r.client)
		if r.ForPerson && input.source.Ref.Resource == kube.EndpointSlices && apierrors.IsForbidden(err) {
			contents.LacksSlices = err
		} else if err != nil {
			return err
		}
		for _, kept := range items[key.namespace] {
			kept.addTo(contents)
		}
	}
	return nil
}
