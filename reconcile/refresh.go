package reconcile

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/selector"
)

// refresher reads a namespace again, where the cache is not to be believed. The
// routes of a namespace share its reads. It is safe for concurrent use.
type refresher struct {
	options *Options
	client  *kube.Client
	inputs  inputs
	// inspecting is set by Reconciler.inspector.
	inspecting bool

	moments atomic.Int64

	mutex sync.Mutex
	reads map[readKey]*sharedRead
}

// moment orders reads and writes. Unlike two readings of a clock, no two are equal.
type moment int64

func (r *refresher) now() moment { return moment(r.moments.Add(1)) }

// readKey says what to read of a namespace beside its Services.
type readKey struct {
	namespace string
	// onBehalfOf is the other namespace whose routes look into this one, if any.
	onBehalfOf string
	// withIngresses is for writes to bridges, which no admission reply checks.
	withIngresses bool
	withEndpoints bool
}

type sharedRead struct {
	// busy is full while a route reads or looks at the other fields.
	busy     chan struct{}
	started  moment
	snapshot snapshot
	err      error
}

// readError keeps a failed read from being taken for a failed write.
type readError struct{ error }

func (e readError) Unwrap() error { return e.error }

// refresh returns a route's snapshot from reads that started after the given moment.
func (r *refresher) refresh(ctx context.Context, route *route, after moment) (snapshot, error) {
	own, err := r.shared(ctx, readKey{namespace: route.Namespace, withEndpoints: route.AsksReadiness()}, after)
	if err != nil {
		return snapshot{}, err
	}
	return r.addForeign(ctx, route, own, after)
}

// refreshWithRoute reads an Ingress again too.
func (r *refresher) refreshWithRoute(ctx context.Context, ingress *route, after moment) (*route, snapshot, error) {
	own, err := r.shared(ctx, readKey{namespace: ingress.Namespace, withIngresses: true, withEndpoints: ingress.AsksReadiness()}, after)
	if err != nil {
		return nil, snapshot{}, err
	}
	latest := own.route(ingress)
	if latest == nil {
		latest = formerIngress(ingress.Namespace, ingress.Name)
		// It may have left the scope, and taken its bridges along.
		if r.options.filtersRoutes() {
			return latest, snapshot{}, nil
		}
	}
	if latest.AsksReadiness() && !own.hasEndpoints {
		return r.refreshWithRoute(ctx, latest, after)
	}
	own, err = r.addForeign(ctx, latest, own, after)
	return latest, own, err
}

func (r *refresher) addForeign(ctx context.Context, route *route, own snapshot, after moment) (snapshot, error) {
	others := selector.Catalog{}
	for _, namespace := range route.foreign {
		switch other, err := r.shared(ctx, readKey{namespace: namespace, onBehalfOf: route.Namespace, withEndpoints: route.AsksReadiness()}, after); {
		case apierrors.IsForbidden(err) && (r.inspecting || r.options.readsOutsideScope(route)):
			own.forbidden = err
		case err != nil:
			return snapshot{}, err
		default:
			others[namespace] = other.catalog[namespace]
		}
	}
	return own.with(route.Namespace, others), nil
}

func (r *refresher) shared(ctx context.Context, key readKey, after moment) (snapshot, error) {
	key.withEndpoints = key.withEndpoints || r.inspecting
	r.mutex.Lock()
	read := r.reads[key]
	if read == nil {
		read = &sharedRead{busy: make(chan struct{}, 1)}
		r.reads[key] = read
	}
	r.mutex.Unlock()

	select {
	case read.busy <- struct{}{}:
		defer func() { <-read.busy }()
	case <-ctx.Done():
		return snapshot{}, readError{kube.Stopped(ctx, nil)}
	}
	if read.started > after {
		return read.snapshot, read.err
	}
	started := r.now()
	found, err := r.read(ctx, key)
	if err != nil {
		err = readError{err}
	}
	// One route's deadline is not another's.
	if ctx.Err() != nil && err != nil {
		return snapshot{}, err
	}
	read.started, read.snapshot, read.err = started, found.snapshot(key.namespace), err
	// A read serves for longer the larger it is, which keeps the cost of reading linear.
	time.AfterFunc(time.Second+time.Duration(len(found.services))*2*time.Millisecond, func() { r.forget(key, read) })
	return read.snapshot, err
}

func (r *refresher) forget(key readKey, read *sharedRead) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.reads[key] == read {
		delete(r.reads, key)
	}
}

// read lists routes before Services, so that it has every Service that a route
// was admitted with. It leaves another namespace's alone unless that consents.
func (r *refresher) read(ctx context.Context, key readKey) (*contents, error) {
	found := &contents{}
	var inputs []*input
	if key.withIngresses {
		inputs = append(inputs, r.inputs.routes[selector.Ingress])
	}
	if key.onBehalfOf != "" {
		var namespace corev1.Namespace
		err := r.client.Get(ctx, kube.Ref{Resource: kube.Namespaces, Name: key.namespace}, &namespace)
		if apierrors.IsNotFound(err) && !kube.FromProxy(err) {
			err = nil
		}
		given := r.options.FromNamespace(&namespace)
		if !given.Allows(key.onBehalfOf) {
			return found, err
		}
		consent{given}.addTo(found)
	} else if r.inputs.bridgeSlices != nil {
		inputs = append(inputs, r.inputs.bridgeSlices)
	}
	if key.withEndpoints {
		inputs = append(inputs, r.inputs.endpoints)
	}
	for _, in := range append(inputs, r.inputs.services) {
		switch items, _, err := in.in(key.namespace).List(ctx, r.client); {
		case r.inspecting && in != r.inputs.services && apierrors.IsForbidden(err):
			found.lacksBridgeSlices = true
		case err != nil:
			return found, err
		default:
			found.add(items[key.namespace])
			found.hasEndpoints = found.hasEndpoints || in == r.inputs.endpoints
		}
	}
	return found, nil
}
