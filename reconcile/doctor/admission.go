package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/selector"
)

// site is a namespace that has annotated routes of a kind, with one of them.
type site struct {
	route kube.Object
	verdict
}

// admissions gives a check for each kind, then one for all namespaces, and one if routes have another prefix.
func (d *doctor) admissions(ctx context.Context) (checks []Check) {
	var all []site
	var listErr error
	for _, kind := range d.Kinds() {
		sites, err := d.sites(ctx, kind)
		name := strings.TrimPrefix(string(kind)+" admission", "Ingress ")
		checks, all, listErr = append(checks, d.admission(ctx, kind, sites).named(name)), append(all, sites...), cmp.Or(listErr, err)
	}
	check := d.coverage(all)
	if listErr != nil && check.Status == OK {
		check = unable(listErr)
	}
	checks = append(checks, check.named("skipped namespaces"))
	var details []string
	for _, prefix := range slices.Sorted(maps.Keys(d.otherPrefixes)) {
		details = append(details, fmt.Sprintf("%s (%d, such as %s)", prefix, len(d.otherPrefixes[prefix]), d.otherPrefixes[prefix][0]))
	}
	if len(details) > 0 {
		checks = append(checks, Check{
			Name: "prefix", Status: Failed, Detail: "routes have selectors under another prefix than " + d.Prefix + ", and nothing resolves them: " + strings.Join(details, ", "),
			Cure: "correct their annotations or, if that prefix is the right one, install the policies with it",
		})
	}
	return checks
}

// sites keeps the first route of each namespace, sorted by namespace.
func (d *doctor) sites(ctx context.Context, kind selector.Kind) (sites []site, err error) {
	first := map[string]kube.Object{}
	for _, namespace := range orAll(d.Namespaces) {
		_, _, listErr := kube.Source[bool]{Ref: kube.Ref{Resource: kube.ResourceOf(kind), Namespace: namespace}, New: kind.New, Keep: func(route kube.Object) bool {
			switch {
			case route.GetDeletionTimestamp() != nil:
			case !new(d.FromObject(route)).Annotated():
				for _, prefix := range selector.Prefixes(route.GetAnnotations()) {
					d.otherPrefixes[prefix] = append(d.otherPrefixes[prefix], route.GetNamespace()+"/"+route.GetName())
				}
			case first[route.GetNamespace()] == nil:
				d.prefixInUse = true
				first[route.GetNamespace()] = route.DeepCopyObject().(kube.Object)
			}
			return false
		}}.List(ctx, d.client)
		err = cmp.Or(err, listErr)
	}
	for _, namespace := range slices.Sorted(maps.Keys(first)) {
		sites = append(sites, site{route: first[namespace]})
	}
	return sites, err
}

// admission reports whether the policies for a kind work anywhere, and gives each
// site its verdict. It stops at once if requests fail, as each may take a while to.
func (d *doctor) admission(ctx context.Context, kind selector.Kind, sites []site) Check {
	usual := append(slices.Concat(d.Namespaces, d.installed.Namespaces), "default")[0]
	general := d.probe(ctx, kind, usual, nil)
	if general.Status == Failed && !general.ignored {
		return general.Check
	}
	var probes errgroup.Group
	probes.SetLimit(8)
	for i := range sites {
		probes.Go(func() error {
			sites[i].verdict = d.probe(ctx, kind, sites[i].route.GetNamespace(), sites[i].route)
			return nil
		})
	}
	_ = probes.Wait() // None returns an error.
	if i := slices.IndexFunc(sites, func(s site) bool { return s.Status == OK }); i >= 0 && general.Status != OK {
		return sites[i].Check
	}
	if len(sites) > 0 && general.Status == Skipped {
		return sites[0].Check
	}
	if general.ignored && slices.Contains(d.installed.Excluded, usual) {
		return Check{Status: Skipped, Detail: "the policies leave out namespace " + usual, Cure: "name another with -n"}
	}
	return general.Check
}

// coverage names each namespace whose annotated routes the policies do not see.
func (d *doctor) coverage(sites []site) Check {
	var details, cures, unknown []string
	named := map[string]bool{}
	for _, s := range sites {
		namespace := s.route.GetNamespace()
		cause, cure := d.whyIgnored(namespace)
		switch {
		case named[namespace] || s.Status == OK:
		case s.Status == Failed && !s.ignored:
			details, cures = append(details, namespace+": "+s.Detail), append(cures, s.Cure)
		// Where no probe could be made, what the install itself says is still known.
		case s.ignored || cause != unknownCause && !slices.Contains(d.Namespaces, namespace):
			details, cures = append(details, fmt.Sprintf("%s, %s (such as %[1]s/%[3]s)", namespace, cause, s.route.GetName())), append(cures, cure)
		default:
			unknown = append(unknown, namespace)
		}
		named[namespace] = named[namespace] || s.Status != OK
	}
	switch slices.Sort(cures); {
	case len(details) > 0:
		return Check{
			Status: Failed, Detail: "the policies are not in force in " + strings.Join(details, "; "),
			Cure: strings.Join(slices.Compact(cures), "; ") + "; or move the routes, or take their selectors off",
		}
	case len(unknown) > 0:
		return Check{Status: Skipped, Detail: "no probe could tell for " + strings.Join(unknown, ", ")}
	default:
		return Check{Status: OK, Detail: "the policies are in force wherever there are annotated routes"}
	}
}

const unknownCause = "which Kyverno passes over"

func (d *doctor) whyIgnored(namespace string) (cause, cure string) {
	switch {
	case slices.Contains(d.installed.Excluded, namespace):
		return "which the install excludes", "take the namespace out of the install's excluded namespaces (excludeNamespaces in the chart)"
	case len(d.installed.Namespaces) > 0 && !slices.Contains(d.installed.Namespaces, namespace):
		return "which the install does not name", "add the namespace to those of the install (namespaces in the chart)"
	case config.KyvernoSkips(namespace):
		return "which Kyverno skips by default", "take the namespace out of Kyverno's filters, and name it with -n"
	default:
		return unknownCause, "cure any failed check above, then look for the namespace in Kyverno's resourceFilters, its webhooks' namespaceSelector and any PolicyException"
	}
}
