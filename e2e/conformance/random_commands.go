package conformance

import (
	"fmt"
	"strings"

	"github.com/myorg/ingress-reconciler/selector/route"
)

// addCommands gives a case the pins and pauses of the commands: stored, in the request, or both. Anyone may be the writer.
func (g generator) addCommands(c *Case) {
	if g.chance(70) {
		return
	}
	c.Writer = g.pick("", "terraform", route.PinManager, route.PauseManager)
	for _, r := range []*Route{c.Stored, &c.Request} {
		if r != nil && g.chance(50) {
			r.Kept["pins"] = g.pins(r.Rules != nil)
		}
		if r != nil && g.chance(40) {
			r.Kept["pause"] = g.damage(g.pick("", " ") + "2030-01-01T00:00:00Z" + g.pick("", " an incident", " "+strings.Repeat("x", 240)))
		}
	}
}

func (g generator) pins(gateway bool) string {
	slot := "path"
	if gateway {
		slot = "rule"
	}
	var lines []string
	for len(lines) == 0 || g.chance(40) {
		lines = append(lines, g.damage(fmt.Sprintf("%s-%d %s%s", slot, g.IntN(3), g.pick("web", "web-9", "api", "gone"), g.pick("", " GROUP"))))
	}
	return strings.Join(lines, "\n")
}
