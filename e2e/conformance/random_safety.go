package conformance

import (
	"cmp"
	"strings"
)

// addSafety gives a route a way to treat endpoints, a pin or lines.
func (g generator) addSafety(route Route) {
	suffix := "-path-0"
	lines := "match-by-path"
	keys := []string{"default"}
	for _, path := range route.Paths {
		keys = append(keys, path.Path, path.Host+path.Path)
	}
	if route.Rules != nil {
		suffix = "-rule-0"
		lines = "match-by-rule"
		keys = []string{"none"}
		for _, rule := range route.Rules {
			keys = append(keys, cmp.Or(rule.Name, keys[len(keys)-1]))
		}
	}
	if g.chance(25) {
		route.Set["match-endpoints"+g.pick("", "", "", suffix)] = g.value("match-endpoints")
	}
	if g.chance(7) {
		route.Set["match-pin"+g.pick("", suffix)] = g.value("match-pin")
	}
	if g.chance(15) {
		line := func() string {
			indent := g.pick(" ", "")
			// Half of the time the first key, which may name no slot, is left out.
			choices := max(1, len(keys)-g.IntN(2))
			key := keys[len(keys)-1-g.IntN(choices)]
			colon := g.pick(":", ": ", " : ")
			return indent + key + colon + strings.ReplaceAll(g.selector(), "\n", " ")
		}
		entries := []string{line()}
		for g.chance(35) {
			entries = append(entries, g.pick(line(), line(), g.space()))
		}
		if g.chance(3) {
			lines = g.pick("match-by-path", "match-by-rule")
		}
		route.Set[lines] = g.mangle(strings.Join(entries, g.pick("\n", "\n", "\n", "\r\n", " ")), 7)
	}
}
