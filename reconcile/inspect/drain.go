package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/internal/deadline"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/reconcile/internal/source"
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// drainManager owns the label, so that an apply of the Service leaves it.
const drainManager = config.Program + "-drain"

// Stay is a route that still sends traffic to a drained Service.
type Stay struct {
	Kind      route.Kind `json:"kind"`
	Namespace string     `json:"namespace"`
	Name      string     `json:"name"`
	Reason    string     `json:"reason"`

	// forGood is whether only a person can move it.
	forGood bool
}

// SetDrained sets or removes the label of a Service. It believes only the reply.
func (i *Inspector) SetDrained(ctx context.Context, service types.NamespacedName, drained bool) error {
	var value *string
	if drained {
		value = new("true")
	}
	ref := kube.Ref{Resource: kube.Services, Namespace: service.Namespace, Name: service.Name}
	change := kube.MergePatch(ref, map[string]map[string]map[string]*string{"metadata": {"labels": {i.scope.DrainLabel(): value}}})
	change.FieldManager = drainManager
	var reply corev1.Service
	if err := i.client.Write(ctx, change, &reply); err != nil {
		return err
	}
	if catalog.FromService(i.scope.Config, &reply).Drained != drained {
		return errors.New("the write was accepted, but a policy of the cluster undid it")
	}
	return nil
}

// AwaitDrain returns the routes that are still on a Service once none can leave it by itself any more, or the timeout has passed.
func (i *Inspector) AwaitDrain(ctx context.Context, service types.NamespacedName, timeout time.Duration) ([]Stay, error) {
	end := time.Now().Add(timeout)
	for {
		stays, err := i.staysOn(ctx, service)
		mayChange := kube.Retriable(err) || slices.ContainsFunc(stays, func(s Stay) bool { return !s.forGood })
		if !mayChange || !time.Now().Before(end) {
			return stays, err
		}
		if !deadline.Sleep(ctx, min(waitInterval, time.Until(end))) {
			return stays, context.Cause(ctx)
		}
	}
}

// staysOn looks at the Service's namespace, and at all others if that lets any use its Services.
func (i *Inspector) staysOn(ctx context.Context, service types.NamespacedName) ([]Stay, error) {
	users := *i
	users.scope.Namespaces = []string{service.Namespace}
	var consent *catalog.Consent
	if i.scope.Bridges || len(i.scope.GatewayKinds()) > 0 {
		var err error
		consent, err = source.ReadConsent(ctx, i.client, i.scope.Config, service.Namespace)
		if err != nil {
			return nil, fmt.Errorf("cannot tell whether other namespaces use it: %w", err)
		}
	}
	if consent != nil {
		users.scope.Namespaces = nil
	}
	routes, errs := users.InspectAll(ctx, func(r *route.Route, _ metav1.Object) bool {
		return r.Namespace == service.Namespace || r.Names(service.Name) || slices.Contains(r.Foreign(), service.Namespace)
	})
	errs = slices.DeleteFunc(errs, MissingKind)
	stays := []Stay{}
	for _, found := range routes {
		errs = append(errs, found.Unknown)
		if stay, isOn := found.stayOn(service); isOn {
			stays = append(stays, stay)
		}
	}
	return stays, errors.Join(errs...)
}

// stayOn describes a slot that leads to the Service, and prefers one that may yet leave it.
func (found Inspection) stayOn(service types.NamespacedName) (stay Stay, isOn bool) {
	r := found.Route
	for i := range r.Slots {
		slot := &r.Slots[i]
		choice := found.Decision.For(slot.ID)
		isService := func(b route.Backend) bool {
			return b.Name == service.Name && cmp.Or(b.Namespace, r.Namespace) == service.Namespace
		}
		isBehindBridge := choice != nil && choice.OnBridge() && choice.From == service.Namespace && found.bridgeMayLeadTo(choice, service.Name)
		if !isBehindBridge && !slices.ContainsFunc(slot.Backends, isService) {
			continue
		}
		stay = Stay{Kind: r.Kind, Namespace: r.Namespace, Name: r.Name, forGood: true}
		isOn = true
		switch {
		case found.Decision.Invalid != nil, holdsForEverySlot(found.Result.Outcome):
			stay.Reason = found.Result.Reason
		case choice == nil, !isBehindBridge && !slices.ContainsFunc(choice.Owned(slot.Backends), isService):
			stay.Reason = "no selector replaces that name"
		case choice.Options.Pin == service.Name:
			stay.Reason = "it is pinned to that Service"
		default:
			stay.forGood = false
			stay.Reason = cmp.Or(choice.NoMatch, choice.Hold.Reason, "no run has moved it yet")
		}
		stay.Reason = slot.ID + ": " + strings.TrimPrefix(stay.Reason, slot.ID+": ")
		if !stay.forGood {
			break
		}
	}
	return stay, isOn
}

// bridgeMayLeadTo counts every candidate while a bridge with several targets is out of date, since it does not name them.
func (found Inspection) bridgeMayLeadTo(choice *selector.Choice, name string) bool {
	service := choice.Candidate(name)
	hasUnknownTargets := !choice.TakesOne() && found.Result.Outcome == report.Stale
	return slices.Contains(choice.InUse, name) || (service != nil && (hasUnknownTargets || slices.Contains(choice.Chosen, service)))
}
