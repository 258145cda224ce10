package conformance

import (
	"fmt"
	"strings"

	"github.com/myorg/ingress-reconciler/selector/admit"
)

const (
	earlyStamp = "2030-01-01T00:00:00.000Z"
	lateStamp  = "2030-01-01T00:00:01.000Z"
)

// addTenants puts some of a world's Services into tenant clusters.
func (g generator) addTenants(services []Service) {
	clusters := strings.Fields(g.pick("", "blue", "blue green", "blue green", "blue bl.e green"))
	for i := range services {
		if len(clusters) == 0 || g.chance(20) {
			continue
		}
		labels := "cluster.x-k8s.io/cluster-name=" + g.pick(clusters...)
		if g.chance(60) {
			labels += ",cluster.x-k8s.io/tenant-service-name=web,cluster.x-k8s.io/tenant-service-namespace=" + g.pick("a", "b")
		}
		services[i].Labels = strings.TrimPrefix(services[i].Labels+","+labels, ",")
	}
}

// addChoice gives a case records and a stamp, with or without a proposal. Any of them may be forged or damaged.
func (g generator) addChoice(c *Case) {
	c.Request.Kept = map[string]string{}
	if g.chance(20) {
		g.addRecord(c.Request.Kept)
	}
	if c.Stored == nil {
		return
	}
	c.Stored.Kept = map[string]string{"timestamp": earlyStamp}
	if g.chance(60) {
		g.addRecord(c.Stored.Kept)
	}
	if g.chance(60) {
		return
	}
	// A stamp changes nothing else. Validation passes over it, so it must not hide an edit here.
	kept := c.Request.Kept
	c.Request = c.Stored.clone()
	c.Request.Kept = kept
	kept["timestamp"] = g.pick(lateStamp, lateStamp, lateStamp, lateStamp, lateStamp, earlyStamp)
	if g.chance(80) {
		kept["proposal"] = g.proposal(c)
	}
}

func (g generator) addRecord(kept map[string]string) {
	var lines []string
	for len(lines) == 0 || g.chance(30) {
		group := g.pick("GROUP", "GROUP", "GROUP", "0123456789 abcdef")
		line := fmt.Sprintf("%s %s %s - -%s", group, g.pick("-", "blue", "green", "bl.e"), g.pick(serviceNames...), g.pick("", " left=web", " hold=web/2030-01-01T00:00:00Z"))
		lines = append(lines, g.damage(line))
	}
	kept["state"] = strings.Join(lines, "\n")
	if g.chance(70) {
		kept["home"] = g.home()
	}
	if g.chance(50) {
		kept["history"] = g.damage(earlyStamp + " gone path-0: web -> web-a")
	}
}

// proposal mostly starts from what is stored, and often goes to a Service that the selector matches.
func (g generator) proposal(c *Case) string {
	words := []string{g.pick(lateStamp, lateStamp, lateStamp, lateStamp, lateStamp, lateStamp, earlyStamp)}
	resolver := c.Config()
	route := resolver.FromObject(c.Object(*c.Stored))
	for _, d := range admit.Request(&route, &route, c.catalog()).Slots {
		targets := []string{g.pick(serviceNames...)}
		for _, candidate := range d.Candidates {
			targets = append(targets, candidate.Name, candidate.Name)
		}
		var from []string
		for _, backend := range d.Owned(d.Slot.Backends) {
			from = append(from, backend.Name)
		}
		to := g.pick(targets...)
		for g.chance(10) || (len(from) > 1 && g.chance(40)) {
			to += "," + g.pick(targets...)
		}
		if g.chance(8) {
			from = []string{g.pick(serviceNames...)}
		}
		if g.chance(5) {
			words = append(words, d.Slot.ID+":"+strings.Join(from, ",")+":"+g.pick(targets...))
		}
		if g.chance(95) {
			words = append(words, g.damage(d.Slot.ID+":"+strings.Join(from, ",")+":"+to))
		}
	}
	return strings.Join(words, " ")
}

func (g generator) damage(text string) string {
	if !g.chance(10) {
		return text
	}
	at := g.IntN(len(text) + 1)
	return text[:at] + g.noise() + text[at:]
}
