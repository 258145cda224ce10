package check

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/reconcile/hint"
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector/admit"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// Admitted is the outcome of a request that admission would accept.
const Admitted report.Outcome = "admitted"

// Request returns what would come of writing one route. For a new route, stored is nil.
func Request(resolver route.Config, object metav1.Object, stored *route.Route, catalog catalog.Catalog) report.Result {
	r := resolver.FromObject(object)
	admission := admit.Request(&r, stored, catalog)
	nearMisses := hint.NearMisses(resolver, object.GetAnnotations())
	_, whyUnselected := hint.Unselected(&r, admission.Decision, catalog, hint.FirstMiss(nearMisses))
	whyDead := cmp.Or(whyUnselected, deadPin(admission))

	result := report.Result{
		Kind:      r.Kind,
		Namespace: r.Namespace,
		Name:      r.Name,
		Outcome:   Admitted,
		Reason:    admission.Warning,
		Backends:  report.Backends(admission.Decision),
	}
	switch {
	case resolver.Flavor == route.Classic && r.Kind != route.Ingress:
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
