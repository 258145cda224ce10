package reconcile

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/selector"
)

// Inspection is one route and the Services that it may use.
type Inspection struct {
	Route  *selector.Route
	Object metav1.Object
	// Catalog has the ready endpoints too, where the user may read them.
	Catalog selector.Catalog
	// Result is how a client-side dry run would end for it. It has no outcome if
	// Unknown is set, which says what the user may not read.
	Result  Result
	Unknown error
	// Slots are those that name Services.
	Slots []SlotStatus
}

// inspector reads for people: it counts endpoints whether or not a route asks, and
// does without those, and without bridges' slices, if the user may not read them.
func (r *Reconciler) inspector() *refresher {
	inspector := r.newRefresher()
	inspector.inputs, inspector.inspecting = newInputs(&r.options, true), true
	return inspector
}

// Inspect reads one route, annotated or not. It writes nothing, and reads no
// namespace but its own and those that it looks into.
func (r *Reconciler) Inspect(ctx context.Context, kind selector.Kind, namespace, name string) (Inspection, error) {
	if !slices.Contains(selector.AllKinds(), kind) {
		return Inspection{}, fmt.Errorf("%q is not a kind of route", kind)
	}
	object := kind.New()
	err := r.client.Get(ctx, kube.Ref{Resource: kube.ResourceOf(kind), Namespace: namespace, Name: name}, object)
	// A missing object has a status of its own, and a missing kind does not.
	if apierrors.IsNotFound(err) && apierrors.IsUnexpectedServerError(err) && kind != selector.Ingress {
		err = kube.NoSuchKind(kube.ResourceOf(kind))
	}
	if err != nil {
		return Inspection{}, err
	}
	return r.inspect(ctx, r.inspector(), object)
}

// InspectObject is Inspect for a route that need not be stored.
func (r *Reconciler) InspectObject(ctx context.Context, object metav1.Object) (Inspection, error) {
	return r.inspect(ctx, r.inspector(), object)
}

// InspectAll is Inspect for every route in scope that the filter keeps, sorted by
// namespace, name and kind. It returns what it could read beside its errors.
func (r *Reconciler) InspectAll(ctx context.Context, keep func(*selector.Route, metav1.Object) bool) ([]Inspection, []error) {
	var errs []error
	byNamespace := map[string][]kube.Object{}
	for _, scope := range r.options.listed() {
		for _, kind := range r.options.kinds() {
			items, _, err := kube.Source[kube.Object]{
				Ref: kube.Ref{Resource: kube.ResourceOf(kind), Namespace: scope}, Selector: r.options.Labels, New: kind.New,
				Keep: func(object kube.Object) kube.Object {
					if object.SetManagedFields(nil); !r.options.covers(object) || !keep(new(r.options.FromObject(object)), object) {
						return nil
					}
					return object
				},
			}.List(ctx, r.client)
			if err != nil {
				errs = append(errs, err)
			}
			for namespace, objects := range items {
				byNamespace[namespace] = slices.AppendSeq(byNamespace[namespace], maps.Values(objects))
			}
		}
	}
	var all []Inspection
	inspector := r.inspector()
	for _, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
		first := len(all)
		for _, object := range byNamespace[namespace] {
			found, err := r.inspect(ctx, inspector, object)
			if err != nil {
				errs = append(errs, err)
				break
			}
			all = append(all, found)
		}
		slices.SortFunc(all[first:], func(a, b Inspection) int { return compareResults(a.Result, b.Result) })
	}
	return all, errs
}

func (r *Reconciler) inspect(ctx context.Context, inspector *refresher, object metav1.Object) (Inspection, error) {
	route := newRoute(r.options.Resolver, object)
	found := Inspection{Route: &route.Route, Object: object}
	snapshot, err := inspector.refresh(ctx, route, 0)
	if found.Catalog = snapshot.catalog; apierrors.IsForbidden(err) || snapshot.forbidden != nil {
		found.Result, found.Unknown = route.result("", ""), errors.Join(err, snapshot.forbidden)
		found.Slots = unknownSlots(r.options.Resolver, found.Route, found.Unknown)
		return found, nil //nolint:nilerr // What the user may not read fails nothing.
	} else if err != nil {
		return Inspection{}, err
	}
	p := newPlan(&r.options, route, snapshot)
	if snapshot.lacksBridgeSlices {
		p.bridges.Writes = nil
	}
	if found.Result = p.result(); !route.Annotated() && route.otherPrefix == "" && found.Result.Dangling == 0 {
		found.Result = route.result(Skipped, "it has no "+r.options.Prefix+"/backend-match-labels annotation")
	}
	found.Slots = p.slotStatuses(r.options.Resolver, found.Result)
	return found, nil
}

// MissingKind reports whether an error is for a Gateway kind that the cluster does not serve.
func MissingKind(err error) bool { return errors.Is(err, kube.ErrNoGatewayAPI) }
