package doctor

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/myorg/ingress-reconciler/reconcile/hint"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
)

// noteOtherPrefixes records a route that has no selector under our prefix.
func (d *doctor) noteOtherPrefixes(route kube.Object) {
	for _, prefix := range hint.Prefixes(route.GetAnnotations()) {
		d.otherPrefixes[prefix] = append(d.otherPrefixes[prefix], route.GetNamespace()+"/"+route.GetName())
	}
}

// wrongPrefixes is the check for a cluster in which some routes have another prefix.
func (d *doctor) wrongPrefixes() Check {
	var details []string
	for _, prefix := range slices.Sorted(maps.Keys(d.otherPrefixes)) {
		routes := d.otherPrefixes[prefix]
		details = append(details, fmt.Sprintf("%s (%d, such as %s)", prefix, len(routes), routes[0]))
	}
	return Check{
		Name:   "prefix",
		Status: Failed,
		Detail: "routes have selectors under another prefix than " + d.Prefix + ", and nothing resolves them: " + strings.Join(details, ", "),
		Cure:   "correct their annotations or, if that prefix is the right one, install the policies with it",
	}
}
