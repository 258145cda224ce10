package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/myorg/ingress-reconciler/reconcile/config"
)

// workloadOptions compares a workload's options with those of the policies.
func (d *doctor) workloadOptions(w workload) Check {
	switch {
	case w.Unread != nil:
		return unable(w.Unread)
	case w.runErr != nil:
		return Check{
			Status: Failed,
			Detail: w.String() + " has wrong arguments: " + w.runErr.Error(),
			Cure:   "correct them where the workload is defined (extraArgs in the chart)",
		}
	case d.installedErr != nil:
		return skipped("there are no policies to compare them with, or none that this user may read")
	case asFlags(w.run.Settings) != asFlags(d.installed.Settings):
		check := failure(fmt.Sprintf("%s disagrees with the policies: it has %s, and they have %s",
			w, asFlags(w.run.Settings), asFlags(d.installed.Settings)))
		return check.cure("give both the prefix that your routes use, and turn on in both what either has, since routes may depend on it; " +
			"in the chart, use its own values and not extraArgs or extraEnv")
	case w.run.DryRun != config.DryRunNone:
		return failure(w.String() + " makes only dry runs").cure("take --dry-run out of its arguments and environment")
	default:
		return d.workloadScope()
	}
}

func asFlags(settings config.Settings) string {
	kinds := cmp.Or(config.SpellKinds(settings.GatewayKinds()), "none")
	return fmt.Sprintf("--annotation-prefix=%s --bridges=%t --gateway-routes=%s", settings.Prefix, settings.Bridges, kinds)
}

// workloadScope passes if one workload, or all together, cover what the policies do.
func (d *doctor) workloadScope() Check {
	var scopes, namedNamespaces []string
	for _, w := range d.workloads {
		scope := describeScope(w.run.Namespaces, w.run.Excluded)
		if w.run.FiltersRoutes() {
			scope = "some routes of " + scope
		} else {
			namedNamespaces = append(namedNamespaces, w.run.Namespaces...)
		}
		scopes = append(scopes, scope)
	}
	wanted := describeScope(d.installed.Namespaces, d.installed.Excluded)
	coveredByOne := slices.Contains(scopes, wanted)
	coveredTogether := len(namedNamespaces) > 0 && describeScope(namedNamespaces, nil) == wanted
	if coveredByOne || coveredTogether {
		return ok("they agree with the policies")
	}
	return Check{
		Status: Warning,
		Detail: fmt.Sprintf("runs cover %s, and the policies cover %s", strings.Join(scopes, " and "), wanted),
		Cure:   "give both the same scope: where they differ, routes are not repaired",
	}
}

// describeScope gives the same text for the same namespaces, in whatever order they come.
func describeScope(namespaces, excluded []string) string {
	scope := cmp.Or(sortedList(namespaces), "all namespaces")
	if exceptions := sortedList(excluded); exceptions != "" {
		scope += " but " + exceptions
	}
	return scope
}

func sortedList(names []string) string {
	sorted := slices.Sorted(slices.Values(names))
	return strings.Join(slices.Compact(sorted), ", ")
}
