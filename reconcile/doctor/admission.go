package doctor

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/myorg/ingress-reconciler/selector/route"
)

// sitesAtOnce is how many namespaces get dry runs at the same time.
const sitesAtOnce = 8

// admissionChecks gives a check for each kind, then one for all namespaces, and one if routes have another prefix.
func (d *doctor) admissionChecks(ctx context.Context) []Check {
	var checks []Check
	var allSites []site
	var listErr error
	for _, kind := range d.Kinds() {
		sites, err := d.sites(ctx, kind)
		listErr = cmp.Or(listErr, err)
		name := strings.TrimPrefix(string(kind)+" admission", "Ingress ")
		checks = append(checks, d.admission(ctx, kind, sites).named(name))
		allSites = append(allSites, sites...)
	}
	coverage := d.coverage(allSites)
	if listErr != nil && coverage.Status == OK {
		coverage = unable(listErr)
	}
	checks = append(checks, coverage.named("skipped namespaces"))
	if len(d.otherPrefixes) > 0 {
		checks = append(checks, d.wrongPrefixes())
	}
	return checks
}

// admission reports whether the policies for a kind work anywhere, and gives each site
// its verdict. If the first dry run fails it makes no more, since each may be slow to fail.
func (d *doctor) admission(ctx context.Context, kind route.Kind, sites []site) Check {
	namespace := d.firstNamespace()
	first := d.tryAdmission(ctx, kind, namespace, nil)
	if first.broken() {
		return first.Check
	}
	d.trySites(ctx, kind, sites)
	working := slices.IndexFunc(sites, func(s site) bool { return s.Status == OK })
	switch {
	case first.Status == OK:
		return first.Check
	case working >= 0:
		return sites[working].Check
	case first.Status == Skipped && len(sites) > 0:
		return sites[0].Check
	case first.ignored && slices.Contains(d.installed.Excluded, namespace):
		return skipped("the policies leave out namespace " + namespace).cure("name another with -n")
	default:
		return first.Check
	}
}

// firstNamespace is where admission is tried first, whether or not it has routes.
func (d *doctor) firstNamespace() string {
	candidates := slices.Concat(d.Namespaces, d.installed.Namespaces, []string{"default"})
	return candidates[0]
}

// trySites sets the verdict of each site.
func (d *doctor) trySites(ctx context.Context, kind route.Kind, sites []site) {
	var group errgroup.Group
	group.SetLimit(sitesAtOnce)
	for i := range sites {
		group.Go(func() error {
			route := sites[i].route
			sites[i].verdict = d.tryAdmission(ctx, kind, route.GetNamespace(), route)
			return nil
		})
	}
	_ = group.Wait() // None returns an error.
}
