package selector

import (
	"fmt"
	"slices"
	"strings"
)

// clusterLabel names the tenant cluster that a Service belongs to.
const clusterLabel = "cluster.x-k8s.io/cluster-name"

// A message names at most maxNamedClusters. Past maxSortedClusters Services,
// admission cannot afford to sort, and it names only the first and the last.
const (
	maxNamedClusters  = 8
	maxSortedClusters = 256
)

func (s *Service) cluster() string {
	name, _ := s.label(clusterLabel)
	return name
}

// tenancy is the tenant cluster that one selector of a route belongs to.
type tenancy struct {
	// cluster is empty if the matches have none, or are in several.
	cluster string
	// settled is whether the record or a stored Service gave the cluster.
	settled bool
	// rivals name the clusters if there are several, and nothing to say which.
	rivals []string
}

// admits passes a Service without the label, which belongs to no other cluster.
func (t tenancy) admits(service *Service) bool {
	cluster := service.cluster()
	return cluster == "" || cluster == t.cluster
}

// noMatch says why none of the Services that would otherwise be candidates is one.
func (t tenancy) noMatch() string {
	if len(t.rivals) > 0 {
		return fmt.Sprintf("matches Services of several tenant clusters (%s): add %s to the selector",
			strings.Join(t.rivals, ", "), clusterLabel)
	}
	return fmt.Sprintf("matches only Services of other tenant clusters than %s, which it belongs to: "+
		"to move between clusters, name them in the selector, as in %s in (blue, green)", t.cluster, clusterLabel)
}

// bound reports whether the slot keeps to one tenant cluster.
func (d *SlotDecision) bound() bool {
	mentionsCluster := slices.ContainsFunc(d.Options.Selector, func(t term) bool { return t.key == clusterLabel })
	return d.takesOne() && !mentionsCluster
}

// tenancyOf finds the cluster of a slot's selector: in the record, else by a Service that the
// route names, else among the matches.
func (f *finder) tenancyOf(d *SlotDecision) tenancy {
	if cluster := f.state.clusterOf(d.key.selector); cluster != "" {
		return tenancy{cluster: cluster, settled: true}
	}
	clusters := map[string]string{}
	var names []string
	for _, service := range f.matching(d) {
		if cluster := service.cluster(); cluster != "" && service.Selectable() {
			clusters[service.Name] = cluster
			names = append(names, cluster)
		}
	}
	if len(names) == 0 {
		return tenancy{}
	}
	for _, name := range f.namedBy(d) {
		if cluster := clusters[name]; cluster != "" {
			return tenancy{cluster: cluster, settled: true}
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	switch {
	case len(names) == 1:
		return tenancy{cluster: names[0]}
	case len(clusters) > maxSortedClusters:
		return tenancy{rivals: []string{names[0], names[len(names)-1]}}
	default:
		return tenancy{rivals: names[:min(len(names), maxNamedClusters)]}
	}
}

// namedBy lists the Services that the route names under the slot's selector, the most
// telling first: what its slots have stored, what stored slots had that may be gone
// now, and what the request says for new slots. A pin can name any cluster's Service, so it counts
// only if every slot has one, and then after the Service that it took the slot from.
func (f *finder) namedBy(d *SlotDecision) []string {
	var stored, requested, pinned []string
	allPinned := true
	for i := range f.slots {
		other := &f.slots[i]
		switch {
		case other.key.selector != d.key.selector:
			continue
		case other.wasPinned && f.knowsPins:
			pinned = append(pinned, other.inUse...)
			continue
		case other.Stored != nil:
			stored = append(stored, other.inUse...)
		case !other.Pinned():
			requested = append(requested, other.inUse...)
		}
		allPinned = false
	}
	names := slices.Concat(stored, f.storedUnder(d), requested)
	if allPinned {
		return slices.Concat(names, f.state.servicesOf(d.key.selector), pinned)
	}
	return names
}

// storedUnder lists the Services that the slot's selector has given to the stored route.
func (f *finder) storedUnder(d *SlotDecision) (names []string) {
	if f.stored == nil {
		return nil
	}
	for i := range f.stored.Slots {
		slot := &f.stored.Slots[i]
		was := f.stored.settings(slot)
		now := d.Options.settings
		sameSearch := was[matchLabels].sameText(now[matchLabels]) && was[otherNamespace].sameText(now[otherNamespace])
		wasPinned := was[pin].key != "" && f.knowsPins
		if sameSearch && slot.fixed == "" && !wasPinned {
			names = append(names, d.namesIn(f.stored.Namespace, slot.Backends[:1])...)
		}
	}
	return names
}
