package conformance

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/myorg/ingress-reconciler/selector/route"
)

// widen adds the other namespace and headless Services. For every fourth case from
// number first on, it also adds a Service that has the name of that case's bridge.
func (g generator) widen(world *Case, first int) {
	if !g.features {
		return
	}
	world.Consent = g.pick("OWN", "OWN", "a , OWN", "*", "a", "")
	for _, service := range g.services() {
		service.Other = true
		world.Services = append(world.Services, service)
	}
	headless := 12
	if g.chance(10) {
		headless = 80
	}
	for i := range world.Services {
		world.Services[i].Headless = g.chance(headless)
	}
	for i := first; i < first+casesPerNamespace; i += 4 {
		world.Services = append(world.Services, Service{
			Name:   BridgeName(routeName(i), "a.test", "/"),
			Labels: g.pick("", "myorg.io/bridge=true", "myorg.io/bridge=true"),
			Owner:  g.pick("", "other", routeName(i), routeName(i)),
		})
	}
}

// addFeatures makes half of the requests Gateway routes, and gives all kinds the
// options that only these policies allow.
func (g generator) addFeatures(c *Case) {
	if !g.features {
		return
	}
	r := &c.Request
	suffix := g.pick("", "", "-path-0")
	if g.chance(45) {
		r.Set["strategy"+suffix] = g.pick("round-robin", "Round-Robin ")
	}
	if g.chance(35) {
		r.Set["namespace"+g.pick("", suffix)] = g.mangle(g.pick("OTHER", "OTHER", "OTHER", "OWN", "nowhere"), 4)
	}
	if g.chance(50) {
		for i, path := range r.Paths {
			if g.chance(30) {
				r.Paths[i].To = BridgeName(c.RouteName, path.Host, path.Path)
			}
		}
		return
	}
	if g.chance(45) {
		entries := []string{g.weight()}
		for g.chance(65) {
			entries = append(entries, g.pick(g.weight(), g.weight(), g.space()))
		}
		r.Set["strategy"+suffix] = "weighted"
		r.Set["weights"+g.pick("", "", suffix)] = g.mangle(strings.Join(entries, ","), 7)
	}
	for range max(1, len(r.Paths)) {
		r.Rules = append(r.Rules, g.rule())
	}
	r.Kind = route.Kind(g.pick("HTTPRoute", "HTTPRoute", "GRPCRoute", "GRPCRoute", "TLSRoute", "TCPRoute"))
	r.Rules = fitted(*r)
	renameSuffixes(*r)
}

// fitted returns the rules that the route's kind has room for.
func fitted(r Route) []Rule {
	if r.Kind != route.TLSRoute && r.Kind != route.TCPRoute {
		return r.Rules
	}
	r.Rules[0].Bare = false
	return r.Rules[:1]
}

func renameSuffixes(route Route) {
	for _, key := range slices.Sorted(maps.Keys(route.Set)) {
		text := route.Set[key]
		delete(route.Set, key)
		route.Set[strings.NewReplacer("-path-", "-rule-", "-default", "").Replace(key)] = text
	}
}

func (g generator) weight() string {
	return fmt.Sprint(g.space(), g.term(), g.space(), ":", g.space(), g.pick("0", "1", "10", "90", "007", "1000"))
}

func (g generator) rule() Rule {
	ref := func() string {
		return g.pick("", "", "", "", "", "OTHER/", "OWN/") + g.pick("gone", g.pick(serviceNames...)) + g.pick("", "", ":0", ":7")
	}
	rule := Rule{
		Path:     g.pick("/", "/", "/a"),
		Method:   g.pick("", "", "GET"),
		To:       ref(),
		Filter:   g.chance(20),
		Core:     g.chance(10),
		Resource: g.chance(3),
		Bare:     g.chance(3),
	}
	for g.chance(25) && strings.Count(rule.To, ",") < 3 {
		rule.To += "," + ref()
	}
	if g.chance(15) {
		rule.Port = 8080
	}
	if g.chance(45) {
		rule.Name = fmt.Sprint("r", g.Uint32())
	}
	return rule
}

// editRules is edit for what only a Gateway route has.
func (g generator) editRules(route Route) Route {
	if route.Rules == nil {
		return route
	}
	renameSuffixes(route)
	at := g.IntN(len(route.Rules))
	switch g.IntN(6) {
	case 0:
		route.Rules = slices.Insert(route.Rules, at, g.rule())
	case 1:
		route.Rules[0], route.Rules[at] = route.Rules[at], route.Rules[0]
	case 2:
		route.Rules[at].Filter = !route.Rules[at].Filter
		route.Rules[at].Name = cmp.Or(route.Rules[at].Name, "renamed")
	case 3:
		route.Set["strategy"] = g.pick("first", "sticky", "round-robin")
	}
	route.Rules = fitted(route)
	if g.chance(60) {
		for i := range route.Rules {
			route.Rules[i].To = ""
		}
	}
	return route
}
