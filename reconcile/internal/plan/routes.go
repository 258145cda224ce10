package plan

import (
	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/hint"
	"github.com/myorg/ingress-reconciler/reconcile/internal/snapshot"
	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// Routes returns those of a snapshot that need a plan: the ones that are annotated
// or dead, and the Ingresses that have left bridges behind. An Ingress is known to
// be gone only if the Ingresses were listed, with no filter.
func Routes(scope *config.Scope, namespace string, s snapshot.Snapshot, ingressesListed bool) []*snapshot.Route {
	routes := make([]*snapshot.Route, 0, len(s.Routes))
	for _, route := range s.Routes {
		if needsPlan(route, s) {
			routes = append(routes, route)
		}
	}
	knowsEveryIngress := ingressesListed && !scope.FiltersRoutes()
	if !scope.Bridges || !knowsEveryIngress || scope.Skips(namespace) {
		return routes
	}
	for owner := range s.Bridges {
		former := snapshot.FormerIngress(namespace, owner)
		if s.Find(former) == nil {
			routes = append(routes, former)
		}
	}
	return routes
}

func needsPlan(r *snapshot.Route, s snapshot.Snapshot) bool {
	if r.Annotated() || r.OtherPrefix != "" {
		return true
	}
	if _, hasBridges := s.Bridges[r.Name]; hasBridges && r.Kind == route.Ingress {
		return true
	}
	onPlaceholder, _ := hint.Unselected(&r.Route, selector.Decision{}, s.Catalog, "")
	return len(onPlaceholder) > 0
}
