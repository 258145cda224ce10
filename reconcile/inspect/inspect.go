// Package inspect is what the commands ask of a cluster: the state of routes, and the writes of pins, pauses and drains.
package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/direct"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/reconcile/internal/plan"
	"github.com/myorg/ingress-reconciler/reconcile/internal/snapshot"
	"github.com/myorg/ingress-reconciler/reconcile/internal/source"
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/record"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// Inspector looks at the routes of one cluster on a person's behalf.
type Inspector struct {
	scope   config.Scope
	client  *kube.Client
	dryRun  bool
	kyverno *direct.Kyverno
	reader  *source.Refresher
}

// New returns an Inspector. It makes no request. With a dry run, it stores nothing.
func New(cluster *rest.Config, scope config.Scope, dryRun config.DryRun) (*Inspector, error) {
	client, err := kube.New(cluster, dryRun != config.DryRunNone, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, fmt.Errorf("make an API client: %w", err)
	}
	// A command is soon over, so it never tries Kyverno again.
	over, end := context.WithCancel(context.Background())
	end()
	kyverno := direct.NewKyverno(over, client, &scope)
	reader := source.NewRefresher(&scope, client)
	reader.ForPerson = true
	return &Inspector{scope: scope, client: client, dryRun: dryRun != config.DryRunNone, kyverno: kyverno, reader: reader}, nil
}

// Inspection is one route and the Services that it may use.
type Inspection struct {
	Route  *route.Route
	Object metav1.Object
	// Catalog has the ready endpoints too, where the user may read them.
	Catalog catalog.Catalog
	// Decision is what a run without probes would make of it.
	Decision selector.Decision
	// Result is how a client-side dry run would end for it. It has no outcome if
	// Unknown is set, which says what the user may not read.
	Result  report.Result
	Unknown error
	// Slots are those that name Services.
	Slots []SlotStatus
	// Moves are the route's last ones, the latest first.
	Moves []record.Move
	// Pause is the one in force, or nil.
	Pause *record.Pause

	// lacksSlices is why readiness is unknown, or nil.
	lacksSlices error
}

// Filter reports whether a route is of interest.
type Filter func(*route.Route, metav1.Object) bool

// Inspect reads one route, annotated or not. It writes nothing, and reads no
// namespace but its own and those that it looks into.
func (i *Inspector) Inspect(ctx context.Context, kind route.Kind, namespace, name string) (Inspection, error) {
	object, err := i.Get(ctx, kind, namespace, name)
	if err != nil {
		return Inspection{}, err
	}
	return i.InspectObject(ctx, object)
}

// Get reads one route, and nothing else.
func (i *Inspector) Get(ctx context.Context, kind route.Kind, namespace, name string) (metav1.Object, error) {
	if !slices.Contains(route.AllKinds(), kind) {
		return nil, fmt.Errorf("%q is not a kind of route", kind)
	}
	object := kind.New()
	err := i.client.Get(ctx, kube.Ref{Resource: kube.ResourceOf(kind), Namespace: namespace, Name: name}, object)
	// The API server sends a Status for a missing object, and none for a missing kind.
	if apierrors.IsNotFound(err) && !kube.Missing(err) && kind != route.Ingress {
		err = kube.NoSuchKind(kube.ResourceOf(kind))
	}
	return object, err
}

var errChanged = errors.New("it has just been changed: try again")

func sameSpec(a, b metav1.Object) bool {
	return a.GetUID() == b.GetUID() && a.GetGeneration() == b.GetGeneration()
}

// InspectObject is Inspect for a route that need not be stored.
func (i *Inspector) InspectObject(ctx context.Context, object metav1.Object) (Inspection, error) {
	return i.inspect(ctx, object, i.reader.Now())
}

// InspectAll is Inspect for every route in scope that the filter keeps, sorted by
// namespace, name and kind. It returns what it could read beside its errors.
func (i *Inspector) InspectAll(ctx context.Context, keep Filter) ([]Inspection, []error) {
	byNamespace, errs := i.listRoutes(ctx, keep)
	listed := i.reader.Now()
	var all []Inspection
	for _, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
		for _, object := range byNamespace[namespace] {
			found, err := i.inspect(ctx, object, listed)
			if err != nil {
				errs = append(errs, err)
				break
			}
			all = append(all, found)
		}
	}
	slices.SortFunc(all, func(a, b Inspection) int { return report.Compare(a.Result, b.Result) })
	return all, errs
}

func (i *Inspector) listRoutes(ctx context.Context, keep Filter) (byNamespace map[string][]kube.Object, errs []error) {
	keepObject := func(object kube.Object) bool {
		object.SetManagedFields(nil)
		return i.scope.Covers(object) && keep(new(i.scope.FromObject(object)), object)
	}
	byNamespace = map[string][]kube.Object{}
	for _, list := range i.scope.Lists() {
		for _, kind := range i.scope.Kinds() {
			items, err := i.client.ListRoutes(ctx, kind, list, i.scope.Labels, keepObject)
			if err != nil {
				errs = append(errs, err)
			}
			for namespace, objects := range items {
				byNamespace[namespace] = slices.AppendSeq(byNamespace[namespace], maps.Values(objects))
			}
		}
	}
	return byNamespace, errs
}

// inspect goes by Services that were read after the given moment.
func (i *Inspector) inspect(ctx context.Context, object metav1.Object, after source.Moment) (Inspection, error) {
	route := snapshot.NewRoute(i.scope.Config, object)
	seen, err := i.reader.Refresh(ctx, route, after)
	if apierrors.IsForbidden(err) {
		seen.Forbidden = err
	} else if err != nil {
		return Inspection{}, err
	}
	seen.Seen.Now = time.Now()
	found := Inspection{
		Route:       &route.Route,
		Object:      object,
		Catalog:     seen.Catalog,
		Result:      route.Result("", ""),
		Unknown:     seen.Forbidden,
		Pause:       record.Paused(route.Pause, seen.Seen.Now),
		lacksSlices: cmp.Or(seen.LacksSlices, seen.LacksForeignSlices),
	}
	if found.Unknown != nil {
		found.Slots = unknownSlots(found.Route, found.Unknown)
		found.Moves = record.Moves(route.Record.History)
	} else {
		found.setPlan(plan.New(&i.scope, route, seen))
	}
	return found, nil
}

func (found *Inspection) setPlan(p plan.Plan) {
	route := p.Route
	if p.Snapshot.LacksSlices != nil {
		p.Bridges.Writes = nil
	}
	found.Decision = p.Decision
	found.Moves = p.Decision.History(found.Route)
	found.Result = p.Result()
	hasSelectors := route.Annotated() || route.OtherPrefix != ""
	if !hasSelectors && found.Result.Dangling == 0 {
		found.Result = route.Result(report.Skipped, "it has no "+route.Config.Key("match-labels")+" annotation")
	}
	found.Slots = slotStatuses(&p, found.Result)
}

// MissingNamespaces returns those of the scope that do not exist. One that the user
// may not read counts as existing.
func (i *Inspector) MissingNamespaces(ctx context.Context) []string {
	return source.MissingNamespaces(ctx, i.client, i.scope.Namespaces)
}

// MissingKind reports whether an error is for a Gateway kind that the cluster does not serve.
func MissingKind(err error) bool { return errors.Is(err, kube.ErrNoGatewayAPI) }

// NotFound reports whether an error shows that a route does not exist. A proxy's 404 does not.
func NotFound(err error) bool { return kube.Missing(err) || MissingKind(err) }
