package check

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector"
)

// Admitted is the outcome of a request that admission would accept.
const Admitted report.Outcome = "admitted"

// Request returns what would come of writing one route. For a new route, stored is nil.
func Request(resolver selector.Resolver, object metav1.Object, stored *selector.Route, catalog selector.Catalog) report.Result {
	route := resolver.FromObject(object)
	admission := resolver.Admit(&route, stored, catalog)
	_, whyUnselected := resolver.Unselected(&route, admission.Decision, catalog)
	whyDead := cmp.Or(whyUnselected, deadPin(admission))
	nearMisses := resolver.NearMisses(object.GetAnnotations())

	result := report.Result{
		Kind:      route.Kind,
		Namespace: route.Namespace,
		Name:      route.Name,
		Outcome:   Admitted,
		Reason:    admission.Warning,
		Backends:  report.Backends(admission.Decision),
	}
	switch {
	case resolver.Flavor == selector.Classic && route.Kind != selector.Ingress:
		result.Outcome = report.NotMutated
		result.Reason = "the classic policies cover only Ingresses"
	case admission.Refusal != "":
		result.Outcome = report.Refused
		result.Reason = admission.Refusal
	case whyDead != "":
		result.Outcome = report.Unresolved
		result.Reason = whyDead
	case unready(admission, catalog) != "":
		result.Outcome = report.Unready
		result.Reason = unready(admission, catalog)
	case len(nearMisses) > 0:
		result.Reason = nearMisses[0].String()
		result.OtherPrefix = nearMisses[0].Prefix != ""
	}
	return result
}
