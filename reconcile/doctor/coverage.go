package doctor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/myorg/ingress-reconciler/reconcile/config"
)

// coverage names each namespace whose annotated routes the policies do not see.
// A namespace is named once, for the first of its sites that did not pass.
func (d *doctor) coverage(sites []site) Check {
	var details, cures, unknown []string
	named := map[string]bool{}
	for _, s := range sites {
		namespace := s.route.GetNamespace()
		if s.Status == OK || named[namespace] {
			continue
		}
		named[namespace] = true
		cause, cure := d.whyIgnored(namespace)
		// Even where no dry run could be made, the install may say that it leaves the namespace out.
		knownToBeLeftOut := cause != unknownCause && !slices.Contains(d.Namespaces, namespace)
		switch {
		case s.broken():
			details = append(details, namespace+": "+s.Detail)
			cures = append(cures, s.Cure)
		case s.ignored || knownToBeLeftOut:
			details = append(details, fmt.Sprintf("%s, %s (such as %s/%s)", namespace, cause, namespace, s.route.GetName()))
			cures = append(cures, cure)
		default:
			unknown = append(unknown, namespace)
		}
	}
	slices.Sort(cures)
	switch {
	case len(details) > 0:
		return Check{
			Status: Failed,
			Detail: "the policies are not in force in " + strings.Join(details, "; "),
			Cure:   strings.Join(slices.Compact(cures), "; ") + "; or move the routes, or take their selectors off",
		}
	case len(unknown) > 0:
		return skipped("could make no dry run to show whether the policies are in force in " + strings.Join(unknown, ", "))
	default:
		return ok("the policies are in force wherever there are annotated routes")
	}
}

const unknownCause = "which Kyverno passes over"

// whyIgnored gives the likeliest reason for the policies to ignore a namespace.
func (d *doctor) whyIgnored(namespace string) (cause, cure string) {
	switch {
	case slices.Contains(d.installed.Excluded, namespace):
		return "which the install excludes", "take the namespace out of the install's excluded namespaces (excludeNamespaces in the chart)"
	case d.installed.LeavesOut(namespace):
		return "which the install does not name", "add the namespace to those of the install (namespaces in the chart)"
	case config.KyvernoSkips(namespace):
		return "which Kyverno skips by default", "take the namespace out of Kyverno's filters, and name it with -n"
	default:
		const places = "Kyverno's resourceFilters, its webhooks' namespaceSelector and any PolicyException"
		return unknownCause, "cure any failed check above, then look for the namespace in " + places
	}
}
