package conformance

import (
	"fmt"
	"strings"
)

// addReleases gives a world's Services the labels of one app's releases, twins and previews.
func (g generator) addReleases(services []Service) {
	lasting := []string{"", "", "", "", "build=1", "build=2", "color=blue", "color=Green", "color=red", "preview=true", "id=a-zhstq", "id=a-crypt", "id="}
	ofTools := []string{"", "", "", "helm.sh/chart=web-1", "chart=x", "app.kubernetes.io/version=a", "velero.io/backup-name=b", "myorg.io/drain=false", "myorg.io/drain=true", "myorg.io/drain=true"}
	// In some worlds every Service has an instance, so that none need be the plainest.
	instances := strings.Fields(g.pick("", "", "", "prod prod pr-7", "a b"))
	for i := range services {
		labels := []string{"app=web", g.pick(lasting...), g.pick(ofTools...)}
		if len(instances) > 0 {
			labels = append(labels, "instance="+g.pick(instances...))
		}
		services[i].Labels = strings.Join(strings.Fields(strings.Join(labels, " ")), ",")
		if g.chance(70) {
			services[i].Ports = nil
			services[i].External = false
		}
	}
}

// selectReleases has most of a route's slots select those, with no strategy.
func (g generator) selectReleases(r *Route) {
	for key := range r.Set {
		// The order of a map is random, so no number is drawn here.
		if strings.HasPrefix(key, "strategy") || strings.HasPrefix(key, "match-labels") {
			delete(r.Set, key)
		}
	}
	r.Set["match-labels"] = g.pick("app=web", "app=web", "app=web", "app, !preview", "app=web, color in (blue, Green, red)", "app in (web), instance in (prod, a, b)")
	for i := range r.Paths {
		if g.chance(85) && !strings.HasPrefix(r.Paths[i].To, "cm-") {
			r.Paths[i].Port = "80"
		}
	}
}

// home returns lines of the annotation. They may name a Service that is gone, or that has been made again.
func (g generator) home() string {
	var lines []string
	for len(lines) == 0 || g.chance(15) {
		name := g.pick(serviceNames...)
		lines = append(lines, g.damage(fmt.Sprintf("%s %s %s %s %s",
			g.pick("GROUP", "GROUP", "GROUP", "GROUP", "0123456789 abcdef"), name, g.pick("BORN("+name+")", "BORN("+name+")", "2001-01-01T00:00:00Z"),
			g.pick("web-*", "web-*", "web", "-"), g.pick("app=web", "app=web", "app=web,build=*", "app=web,instance=prod", "app=api,app=web", "-"))))
	}
	return strings.Join(lines, "\n")
}
