package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/myorg/ingress-reconciler/cmd/ingress-reconciler/internal/check/manifest"
	"github.com/myorg/ingress-reconciler/reconcile/hint"
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/admit"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// subject is a route that is being checked, and where it stands in the input.
type subject struct {
	*route.Route
	source manifest.Route
}

// fault points at the line of an annotation or, for the key "", at the start of the route.
func (s subject) fault(key, message string) manifest.Fault {
	return manifest.Fault{
		Position: s.source.At(key),
		Message:  fmt.Sprintf("%s %s/%s: %s", s.Kind, s.Namespace, s.Name, message),
	}
}

// unresolved is the route's entry in the report, before any Service is chosen.
func (s subject) unresolved() Route {
	return Route{Position: s.source.At(""), Kind: s.Kind, Namespace: s.Namespace, Name: s.Name, Backends: []report.Backend{}}
}

func (c *checker) checkRoute(source manifest.Route) {
	route := subject{Route: new(c.settings.FromObject(source.Object)), source: source}
	nearMisses := hint.NearMisses(c.settings.Config, source.Object.GetAnnotations())
	for _, miss := range nearMisses {
		c.add(Warning, route.fault(miss.Key, describeMiss(miss)))
	}
	switch {
	case route.Annotated() && !slices.Contains(c.settings.Kinds(), route.Kind):
		flag := "--gateway-routes=" + strings.ToLower(string(route.Kind))
		c.add(Warning, route.fault("", "it was not checked: pass "+flag+" if the cluster has it"))
	case source.Unrendered != "":
		c.checkUnrendered(route)
	default:
		c.checkRendered(route, len(nearMisses) > 0)
	}
}

// checkUnrendered judges only the values of the annotations, since the rest may still change.
func (c *checker) checkUnrendered(route subject) {
	if invalid := route.CheckValues(); invalid != nil {
		c.add(Error, route.fault(invalid.Key, invalid.Error()))
	}
	if route.Annotated() || route.source.Mentions(c.settings.Prefix+"/backend-") {
		c.note(route.source.Unrendered)
		c.routes = append(c.routes, route.unresolved())
	}
}

func describeMiss(miss hint.NearMiss) string {
	if miss.Prefix == "" {
		return miss.String()
	}
	return fmt.Sprintf("%s: if %s is your prefix, pass it as --annotation-prefix", miss, miss.Prefix)
}

func (c *checker) checkRendered(route subject, hasNearMiss bool) {
	admission := admit.Request(route.Route, nil, c.catalog)
	_, whyUnselected := hint.Unselected(route.Route, admission.Decision, c.catalog, "")
	// A misspelt key or a refusal already tells why a slot has no selector.
	explained := hasNearMiss || admission.Refusal != ""
	if whyUnselected != "" && !explained {
		c.add(Warning, route.fault("", whyUnselected))
	}
	if !route.Annotated() {
		return
	}
	checked := route.unresolved()
	if c.canResolve(route.Namespace, admission.Slots) {
		checked.Resolved = true
		checked.Backends = report.Backends(admission.Decision)
	}
	if severity, message := c.verdict(route.Namespace, admission, checked.Resolved); message != "" {
		c.add(severity, route.fault(admission.Key, message))
	}
	c.routes = append(c.routes, checked)
}

// canResolve reports whether a missing match means something. The input must have
// Services wherever the route looks, or else the Namespace that does not consent.
func (c *checker) canResolve(namespace string, slots []selector.Choice) bool {
	if len(slots) == 0 {
		return c.knowsServices[namespace]
	}
	for _, d := range slots {
		consent, hasNamespace := c.consents[d.From]
		mayLook := d.From == namespace || consent.Allows(namespace)
		if mayLook && !c.knowsServices[d.From] {
			return false
		}
		if !mayLook && !hasNamespace {
			return false
		}
	}
	return true
}

// verdict returns what admission would say or, failing that, what it would do in
// silence. The message is empty if all is well.
func (c *checker) verdict(namespace string, admission admit.Admission, resolved bool) (severity Severity, message string) {
	switch {
	case admission.Invalid != nil:
		return Error, admission.Refusal
	case !resolved:
		return Warning, admission.Warning
	case admission.Refusal != "":
		return Error, admission.Refusal
	case deadPin(admission) != "":
		return Warning, deadPin(admission)
	case admission.Warning != "":
		return Warning, admission.Warning
	case unready(admission, c.catalog) != "":
		return Warning, unready(admission, c.catalog)
	default:
		return Warning, c.replacedService(namespace, admission)
	}
}

// replacedService describes the first slot that names a Service of the input and would be
// moved away from it. Admission refuses that only where the slot has no selector of its own.
func (c *checker) replacedService(namespace string, admission admit.Admission) string {
	for _, d := range admission.Slots {
		if d.Pinned() || !d.Stale() {
			continue
		}
		written := d.Slot.Backends[0]
		isReal := written.Name != route.Placeholder && c.catalog.Named(namespace, written) != nil
		isChosen := slices.ContainsFunc(d.Chosen, func(s *catalog.Service) bool { return s.Name == written.Name })
		if isReal && !isChosen {
			return fmt.Sprintf("%s: it names the real Service %s, which the selector would replace by %s: "+
				`write placeholder if that is meant, or give the slot the selector "-" to keep the name`, d.Slot.ID, written.Name, d.Want)
		}
	}
	return ""
}

// deadPin describes a pin to a Service that is of no use, which admission lets through.
func deadPin(admission admit.Admission) string {
	for _, d := range admission.Slots {
		if d.Pinned() && d.NoMatch != "" {
			return d.NoMatch
		}
	}
	return ""
}

// unready describes a choice that is known to have no ready endpoint, which admission lets through.
// A Service with no EndpointSlice is passed over: manifests lack those that the cluster makes.
func unready(admission admit.Admission, services catalog.Catalog) string {
	lacksSlices := func(s *catalog.Service) bool { return len(services.EndpointsOf(s.Namespace, s.Name)) == 0 }
	for _, d := range admission.Slots {
		if d.Unready != "" && !slices.ContainsFunc(d.Chosen, lacksSlices) {
			return d.Unready
		}
	}
	return ""
}
