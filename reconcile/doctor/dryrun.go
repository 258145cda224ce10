package doctor

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// The label selectors of the two dry runs.
const (
	matchesEveryService = "!" + dryRunName
	matchesNoService    = dryRunName
)

// verdict is how the dry runs of one kind in one namespace ended.
type verdict struct {
	Check
	// ignored is whether they were admitted as if there were no policy.
	ignored bool
}

// broken reports whether a request failed, as opposed to being ignored by the policies.
func (v verdict) broken() bool { return v.Status == Failed && !v.ignored }

// tryAdmission makes two dry runs: one that the policies must rewrite, and one that
// they must refuse. The existing route may be nil.
func (d *doctor) tryAdmission(ctx context.Context, kind route.Kind, namespace string, existing kube.Object) verdict {
	request, err := d.newDryRun(ctx, kind, namespace, existing)
	if errors.Is(err, errMayNotWrite) {
		return verdict{Check: skipped("not allowed to check: " + err.Error()).cure("run doctor as a user who may create them")}
	}
	if err != nil {
		return verdict{Check: unable(err)}
	}
	service, err := d.selectableService(ctx, namespace)
	if err != nil {
		return verdict{Check: unable(err)}
	}

	if service != nil {
		chosen, err := request.send(ctx, matchesEveryService, service)
		if err != nil {
			return verdict{Check: dryRunFailed(kind, err)}
		}
		if chosen != service.Name {
			return d.ignoredVerdict("a dry run in namespace " + namespace + " was not rewritten")
		}
	}

	imaginary := &catalog.Service{Name: dryRunName}
	_, err = request.send(ctx, matchesNoService, cmp.Or(service, imaginary))
	switch {
	case err == nil:
		return d.ignoredVerdict("a dry run that matches no Service was not refused")
	case !refusedByOwnPolicy(err):
		return verdict{Check: dryRunFailed(kind, err)}
	case service == nil:
		return verdict{Check: skipped("namespace " + namespace + " has no Service to resolve").cure("name one that has with -n")}
	default:
		detail := "in namespace " + namespace + ", a dry run was rewritten and one with no match was refused"
		return verdict{Check: ok(detail)}
	}
}

func (d *doctor) ignoredVerdict(detail string) verdict {
	cure := "check that Kyverno runs, that the policies have the prefix " + d.Prefix +
		" (or else set --annotation-prefix), and that they cover the namespace"
	return verdict{Check: failure(detail).cure(cure), ignored: true}
}

func refusedByOwnPolicy(err error) bool {
	return kube.Refused(err) && strings.Contains(err.Error(), "-finegrained-ingress-reconciler-")
}

// dryRunFailed explains an error that working policies would not have given.
func dryRunFailed(kind route.Kind, err error) Check {
	message := kube.Brief(err)
	noSuchNamespace := apierrors.IsNotFound(err) && strings.HasPrefix(message, `namespaces "`)
	noSuchKind := apierrors.IsNotFound(err) && kind != route.Ingress
	refusedByOtherPolicy := kube.Refused(err) && !refusedByOwnPolicy(err)
	switch {
	case noSuchNamespace:
		return skipped(message)
	case noSuchKind:
		return unable(kube.NoSuchKind(kube.ResourceOf(kind)))
	case strings.Contains(message, "not found in group"):
		return failure("Kyverno does not know this kind yet: " + message).cure("restart its admission controller")
	case refusedByOtherPolicy:
		return skipped("another policy refused the dry run: " + message).cure("try another namespace with -n")
	case strings.Contains(message, "cannot list resource"), strings.Contains(message, "cannot get resource"):
		return failure("RBAC forbids Kyverno's lookup: " + message).cure(applyAgain)
	default:
		return failure("a valid dry run failed: " + message).cure("check that Kyverno runs, and read its log")
	}
}

// selectableService returns the first Service that a selector can choose, or nil.
func (d *doctor) selectableService(ctx context.Context, namespace string) (*catalog.Service, error) {
	source := kube.Source[*catalog.Service]{
		Ref: kube.Ref{Resource: kube.Services, Namespace: namespace},
		New: func() kube.Object { return &corev1.Service{} },
		Keep: func(object kube.Object) *catalog.Service {
			return catalog.FromService(d.Config, object.(*corev1.Service))
		},
	}
	listed, _, err := source.List(ctx, d.client)
	if err != nil {
		return nil, err
	}
	services := listed[namespace]
	for _, name := range slices.Sorted(maps.Keys(services)) {
		service := services[name]
		if service.Selectable() && service.Exposes(portOf(service)) {
			return service, nil
		}
	}
	return nil, nil
}

// portOf returns a Service's first port. An ExternalName Service that declares none has any.
func portOf(service *catalog.Service) route.Port {
	if len(service.Ports) == 0 {
		return route.Port{Number: 80}
	}
	return route.Port{Number: service.Ports[0].Number}
}
