// Package check judges the routes in manifests as admission would, without a cluster.
package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/myorg/ingress-reconciler/cmd/ingress-reconciler/internal/check/manifest"
	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// Manifests judges every route of the input against the Services of the input.
func Manifests(input *manifest.Set, settings config.Settings) Report {
	c := newChecker(input, settings)
	for _, fault := range input.Faults {
		c.add(Error, fault)
	}
	for _, fault := range input.Warnings {
		c.add(Warning, fault)
	}
	for _, route := range input.Routes {
		c.checkRoute(route)
	}
	for _, values := range input.Values {
		c.checkValues(values)
	}
	if repeatsResolvedRoute(c.routes) {
		c.note("a route stands more than once, and all Services were taken together: check each environment by itself")
	}
	return c.report()
}

// checker holds the part of a cluster that the input describes, and what has been found so far.
type checker struct {
	settings config.Settings
	catalog  catalog.Catalog
	consents map[string]*catalog.Consent
	// knowsServices holds the namespaces with Services in the input, all of them rendered.
	knowsServices map[string]bool

	findings []Finding
	// counts include the findings that were over the limit.
	counts map[Severity]int
	routes []Route
	notes  map[string]bool
}

func newChecker(input *manifest.Set, settings config.Settings) *checker {
	knowsServices := map[string]bool{}
	for _, service := range input.Services {
		knowsServices[service.Namespace] = !input.Uncertain[service.Namespace]
	}
	return &checker{
		settings:      settings,
		catalog:       input.Catalog(settings.Config),
		consents:      input.Consents(settings.Config),
		knowsServices: knowsServices,
		findings:      []Finding{},
		counts:        map[Severity]int{},
		routes:        []Route{},
		notes:         maps.Collect(maps.All(input.Notes)),
	}
}

// add limits errors and warnings separately, so that no warning can hide an error.
func (c *checker) add(severity Severity, fault manifest.Fault) {
	c.counts[severity]++
	if c.counts[severity] > manifest.MaxFindings {
		c.note(fmt.Sprintf("only the first %d %ss are shown", manifest.MaxFindings, severity))
		return
	}
	c.findings = append(c.findings, Finding{Fault: fault, Severity: severity})
}

func (c *checker) note(text string) { c.notes[text] = true }

func (c *checker) report() Report {
	slices.SortStableFunc(c.findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	// JSON shows no notes as [], and not as null.
	notes := slices.AppendSeq([]string{}, maps.Keys(c.notes))
	slices.Sort(notes)
	return Report{Findings: c.findings, Routes: c.routes, Notes: notes}
}

// repeatsResolvedRoute is a sign that the input mixes several environments.
func repeatsResolvedRoute(routes []Route) bool {
	type identity struct {
		kind            route.Kind
		namespace, name string
	}
	seen := map[identity]bool{}
	for _, route := range routes {
		if !route.Resolved {
			continue
		}
		id := identity{route.Kind, route.Namespace, route.Name}
		if seen[id] {
			return true
		}
		seen[id] = true
	}
	return false
}
