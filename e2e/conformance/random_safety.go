package conformance

import (
	"cmp"
	"fmt"
	"strings"
)

// addSafety gives a route readiness, a pin or lines.
func (g generator) addSafety(route Route) {
	suffix, lines, keys := "-path-0", "match-by-path", []string{"default"}
	for _, path := range route.Paths {
		keys = append(keys, path.Path, path.Host+path.Path)
	}
	if route.Rules != nil {
		suffix, lines, keys = "-rule-0", "match-by-rule", []string{"none"}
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
			return fmt.Sprint(g.pick(" ", ""), keys[len(keys)-1-g.IntN(max(1, len(keys)-g.IntN(2)))], g.pick(":", ": ", " : "), strings.ReplaceAll(g.selector(), "\n", " "))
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
