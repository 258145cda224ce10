package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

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
		return Check{Status: OK, Detail: "they agree with the policies"}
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
