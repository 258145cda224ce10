package memory

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/myorg/ingress-reconciler/e2e/story"
	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/record"
)

// Run is one pass of the binary, with the results that its probes have so far.
func (c *Cluster) Run() (story.Report, error) {
	var report story.Report
	if c.stored == nil {
		return report, nil
	}
	// A stamp has to be later than the one before.
	c.Pass(time.Millisecond)
	decision := c.decide()
	if decision.Invalid != nil {
		return report, decision.Invalid
	}
	bridges := map[string]string{}
	for _, slot := range decision.Slots {
		report.Unready = report.Unready || slot.Unready != ""
		report.Held = report.Held || slot.Held()
		report.Warning = cmp.Or(report.Warning, slot.AwayFromHome())
		if slot.Bridge != "" && len(slot.Chosen) > 0 {
			bridges[slot.Bridge] = slot.Chosen[0].Name
		}
	}
	report.Wrote = !maps.Equal(bridges, c.bridges)
	c.bridges = bridges
	if !decision.Stale() && decision.Record == nil {
		return report, nil
	}
	report.Wrote = true
	return report, c.annotate("", decision.Stamp(c.stored, record.Timestamp(c.now)))
}

// StartProbing starts a binary that probes, and has no result yet.
func (c *Cluster) StartProbing() { c.probes = selector.Probes{} }

// Probe dials what the decision asks for, once a second, and forgets the other addresses.
// While the Job is cut off, as by a NetworkPolicy that lags, every connection is refused.
func (c *Cluster) Probe(times int, cutOff bool) {
	if c.probes == nil || c.stored == nil {
		return
	}
	asked := c.decide().Probed
	next := selector.Probes{}
	for _, load := range c.workloads {
		if !slices.Contains(asked, load.address) {
			continue
		}
		reply := selector.Accepted
		if cutOff || load.refuses {
			reply = selector.Refused
		}
		probe := c.probes[load.address]
		for range times {
			probe = probe.After(reply)
		}
		next[load.address] = probe
	}
	c.probes = next
	c.Pass(time.Duration(times) * time.Second)
}

func (c *Cluster) decide() selector.Decision {
	return selector.Decide(c.stored, c.catalog(), selector.Observation{Now: c.now, Probes: c.probes})
}
