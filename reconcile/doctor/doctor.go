// Package doctor checks an installation, and says how to cure what is wrong.
// It stores nothing in the cluster.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/myorg/ingress-reconciler/policy"
	"github.com/myorg/ingress-reconciler/reconcile"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/reconcile/metrics"
	"github.com/myorg/ingress-reconciler/selector"
)

// Status is how a check ended.
type Status string

// A check is skipped if it does not apply, or the right to make it is missing.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Check is the result of one check.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Cure   string `json:"cure"`
}

// Options describe the runs that the installation should support.
type Options struct {
	selector.Resolver
	Namespaces []string
	// Flavor is empty to go by the installed policies.
	Flavor            policy.Flavor
	GatewayRoutes     []selector.Kind
	Watch, HTTPRoutes bool
	// Pusher is nil if no Pushgateway is set.
	Pusher *metrics.Pusher
}

type doctor struct {
	Options
	client *kube.Client
}

// Examine makes every check. If the API server cannot be reached, that is the
// only check of the cluster.
func Examine(ctx context.Context, connect func() (*rest.Config, error), options Options) []Check {
	d := &doctor{Options: options}
	checks := []Check{d.apiServer(ctx, connect).named("API server")}
	if checks[0].Status == OK {
		flavor, policies := d.policies(ctx)
		checks = append(checks,
			d.permissions(ctx).named("permissions"),
			d.kyverno(ctx, flavor).named("Kyverno"),
			policies.named("policies"),
			d.admission(ctx, selector.Ingress).named("admission"),
			d.skippedNamespaces(ctx).named("skipped namespaces"),
		)
		if d.HTTPRoutes {
			checks = append(checks, d.admission(ctx, selector.HTTPRoute).named("HTTPRoute admission"))
		}
		if cached := d.cachedNamespaces(ctx); cached != nil {
			checks = append(checks, d.caches(ctx, cached).named("cached lookups"))
		}
	}
	return append(checks, d.pushgateway(ctx).named("Pushgateway"))
}

func (c Check) named(name string) Check {
	c.Name, c.Detail = name, strings.Join(strings.Fields(c.Detail), " ")
	return c
}

// unable describes a check that a request kept from being made.
func unable(err error) Check {
	if apierrors.IsForbidden(err) {
		return Check{Status: Skipped, Detail: "not allowed to check: " + err.Error(), Cure: "run doctor as a user who has that right"}
	}
	if errors.Is(err, kube.ErrNoGatewayAPI) {
		return Check{Status: Failed, Detail: err.Error(), Cure: "install them before the policies"}
	}
	return Check{Status: Failed, Detail: err.Error(), Cure: "check the API server, and try again"}
}

// scope lists the namespaces to ask about, where "" stands for all.
func (d *doctor) scope() []string {
	if len(d.Namespaces) == 0 {
		return []string{""}
	}
	return d.Namespaces
}

func (d *doctor) apiServer(ctx context.Context, connect func() (*rest.Config, error)) Check {
	config, err := connect()
	if err == nil {
		d.client, err = kube.New(config, true, slog.New(slog.DiscardHandler))
	}
	var version struct{ GitVersion string }
	if err == nil {
		version, err = kube.GetJSON[struct{ GitVersion string }](ctx, d.client, kube.Ref{Resource: kube.Version}, "")
	}
	if err != nil {
		return Check{Status: Failed, Detail: err.Error(), Cure: "check --kubeconfig and --context, and that kubectl version works"}
	}
	return Check{Status: OK, Detail: "Kubernetes " + version.GitVersion + " at " + config.Host}
}

// annotated returns the routes in scope that are, and whose namespace the filter keeps.
func (d *doctor) annotated(ctx context.Context, kind selector.Kind, keep func(namespace string) bool) (all []kube.Object, err error) {
	for _, namespace := range d.scope() {
		items, _, err := kube.Source[kube.Object]{
			Ref: kube.Ref{Resource: kube.ResourceOf(kind), Namespace: namespace},
			New: kind.New,
			Keep: func(route kube.Object) kube.Object {
				if route.GetDeletionTimestamp() == nil && new(d.FromObject(route)).Annotated() && keep(route.GetNamespace()) {
					return route
				}
				return nil
			},
		}.List(ctx, d.client)
		if err != nil {
			return nil, err
		}
		for _, namespace := range slices.Sorted(maps.Keys(items)) {
			for _, name := range slices.Sorted(maps.Keys(items[namespace])) {
				all = append(all, items[namespace][name])
			}
		}
	}
	return all, nil
}

func (d *doctor) skipped(namespace string) bool {
	return reconcile.KyvernoSkips(namespace) && !slices.Contains(d.Namespaces, namespace)
}

func (d *doctor) skippedNamespaces(ctx context.Context) Check {
	for _, kind := range selector.Kinds(d.HTTPRoutes) {
		switch found, err := d.annotated(ctx, kind, d.skipped); {
		case err != nil:
			return unable(err)
		case len(found) > 0:
			return Check{
				Status: Failed,
				Detail: fmt.Sprintf("Kyverno skips the namespace of %d annotated routes of kind %s, such as %s/%s", len(found), kind, found[0].GetNamespace(), found[0].GetName()),
				Cure:   "move them, or take the namespace out of Kyverno's filters and name it with -n",
			}
		}
	}
	return Check{Status: OK, Detail: "no annotated route is in a namespace that Kyverno skips"}
}

func (d *doctor) pushgateway(ctx context.Context) Check {
	if d.Pusher == nil {
		return Check{Status: Skipped, Detail: "--pushgateway-url is not set"}
	}
	if err := d.Pusher.Probe(ctx); err != nil {
		return Check{Status: Failed, Detail: err.Error(), Cure: "check --pushgateway-url, the credentials and any NetworkPolicy"}
	}
	return Check{Status: OK, Detail: "it can be read; no push was tried"}
}
