package direct

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/internal/deadline"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/reconcile/internal/snapshot"
	"github.com/myorg/ingress-reconciler/selector/route"
)

const (
	// retryDelay is how often Kyverno is tried while it is down.
	retryDelay = 3 * time.Second
	// maxWitnesses is how many other namespaces are tried before Kyverno counts as down.
	maxWitnesses = 3
)

// Kyverno knows whether Kyverno is down, for one run or command. It is safe for concurrent use.
// Nil stands for a run that makes no direct write, in which it never is.
type Kyverno struct {
	client *kube.Client
	scope  *config.Scope
	// lifetime ends the retries.
	lifetime context.Context
	checks   singleflight.Group

	mutex sync.Mutex
	// witnesses holds a route of each of a few namespaces.
	witnesses map[string]*route.Route
	down      bool
	// cause is why it was last found down, and lastDown when.
	cause    error
	lastDown time.Time
}

// NewKyverno makes no request. It returns nil unless the scope allows direct writes.
func NewKyverno(lifetime context.Context, client *kube.Client, scope *config.Scope) *Kyverno {
	if !scope.DirectWrites {
		return nil
	}
	return &Kyverno{client: client, scope: scope, lifetime: lifetime, witnesses: map[string]*route.Route{}}
}

// leavesOut reports whether routes of the namespace are never written directly.
func (k *Kyverno) leavesOut(namespace string) bool {
	return k == nil || config.KyvernoSkips(namespace) || k.scope.Skips(namespace)
}

// Witness offers routes of one namespace. If the policies answer for one that is annotated, Kyverno is not down, whatever
// another namespace or kind shows. An Ingress is preferred, since the policies for the other kinds are optional.
func (k *Kyverno) Witness(routes ...*snapshot.Route) {
	if len(routes) == 0 || k.leavesOut(routes[0].Namespace) {
		return
	}
	k.mutex.Lock()
	defer k.mutex.Unlock()
	for _, r := range routes {
		earlier := k.witnesses[r.Namespace]
		switch {
		case earlier == nil && len(k.witnesses) == maxWitnesses:
			return
		case r.Retired():
		case earlier == nil, earlier.Kind != route.Ingress, r.Kind == route.Ingress:
			k.witnesses[r.Namespace] = &r.Route
		}
	}
}

// IsDown reports whether the route is to be written directly. That is never so in a namespace that Kyverno or the scope skips.
func (k *Kyverno) IsDown(target *route.Route) bool {
	if k.leavesOut(target.Namespace) {
		return false
	}
	k.mutex.Lock()
	defer k.mutex.Unlock()
	return k.down
}

// Check is IsDown after a trial, for a route whose write has failed for want of Kyverno. Calls for one namespace share a trial.
func (k *Kyverno) Check(ctx context.Context, target *route.Route) bool {
	if k.leavesOut(target.Namespace) {
		return false
	}
	if !k.IsDown(target) {
		<-k.checks.DoChan(target.Namespace, func() (any, error) {
			if cause := k.try(ctx, target); cause != nil && !k.note(cause) {
				go k.retry(target)
			}
			return nil, nil
		})
	}
	return k.IsDown(target)
}

// try returns why Kyverno is down, or nil.
func (k *Kyverno) try(ctx context.Context, target *route.Route) error {
	isLikeTarget := func(r *route.Route) bool { return r.Namespace == target.Namespace && r.Kind == target.Kind }
	k.mutex.Lock()
	others := slices.DeleteFunc(slices.Collect(maps.Values(k.witnesses)), isLikeTarget)
	k.mutex.Unlock()

	trials := make([]error, 1+len(others))
	var running sync.WaitGroup
	for i, r := range append([]*route.Route{target}, others...) {
		running.Go(func() { trials[i] = Try(ctx, k.client, r) })
	}
	running.Wait()
	if slices.Contains(trials, nil) || !ShowsDown(trials[0]) {
		return nil
	}
	return trials[0]
}

// retry goes on until a trial no longer shows that Kyverno is down. No write waits for it.
func (k *Kyverno) retry(target *route.Route) {
	for deadline.Sleep(k.lifetime, retryDelay) {
		cause := k.try(k.lifetime, target)
		k.note(cause)
		if cause == nil {
			return
		}
	}
}

// note takes why Kyverno is down, or nil if the trials did not show that it is. It returns whether it was down before.
func (k *Kyverno) note(cause error) (wasDown bool) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	wasDown = k.down
	k.down = cause != nil
	if k.down {
		k.cause = cause
		k.lastDown = time.Now()
	}
	return wasDown
}

// DownSince returns an error if Kyverno has been found down since the given time.
func (k *Kyverno) DownSince(since time.Time) error {
	if k == nil {
		return nil
	}
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.cause == nil || k.lastDown.Before(since) {
		return nil
	}
	return fmt.Errorf("routes were written directly, as Kyverno is down: %s", kube.Brief(k.cause))
}
