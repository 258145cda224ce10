package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/myorg/ingress-reconciler/selector/route"
)

// clusterLabel names the tenant cluster that a Service belongs to.
const clusterLabel = "cluster.x-k8s.io/cluster-name"

// A message names at most maxNamedClusters. Past maxSortedClusters Services,
// admission cannot afford to sort, and it names only the first and the last.
const (
	maxNamedClusters  = 8
	maxSortedClusters = 256
)

// Cluster returns the tenant cluster that the Service belongs to, or "".
func (s *Service) Cluster() string {
	name, _ := s.Labels.Get(clusterLabel)
	return name
}

// Recorded is what a route remembers of each selector, by its hash.
type Recorded interface {
	// ClusterOf returns its tenant cluster, or "".
	ClusterOf(selector string) string
	// ServicesOf names the Services of its groups.
	ServicesOf(selector string) []string
}

// Tenancy is the tenant cluster that one selector of a route belongs to.
type Tenancy struct {
	// Cluster is empty if the matches have none, or are in several.
	Cluster string
	// Settled is whether the record or a stored Service gave the cluster.
	Settled bool
	// rivals name the clusters if there are several, and nothing to say which.
	rivals []string
}

// admits passes a Service without the label, which belongs to no other cluster.
func (t Tenancy) admits(service *Service) bool {
	cluster := service.Cluster()
	return cluster == "" || cluster == t.Cluster
}

// noMatch says why none of the Services that would otherwise be candidates is one.
func (t Tenancy) noMatch() string {
	if len(t.rivals) > 0 {
		return fmt.Sprintf("matches Services of several tenant clusters (%s): add %s to the selector",
			strings.Join(t.rivals, ", "), clusterLabel)
	}
	return fmt.Sprintf("matches only Services of other tenant clusters than %s, which it belongs to: "+
		"to move between clusters, name them in the selector, as in %s in (blue, green)", t.Cluster, clusterLabel)
}

// Bound reports whether the slot keeps to one tenant cluster.
func (m *Match) Bound() bool {
	mentionsCluster := slices.ContainsFunc(m.Options.Selector, func(t route.Term) bool { return t.Key == clusterLabel })
	return m.TakesOne() && !mentionsCluster
}

// tenancy finds the cluster of a slot's selector: in the record, else by a Service that the
// route names, else among the matches.
func (m *Match) tenancy(slots []Match, stored *route.Route, recorded Recorded) Tenancy {
	if !m.Bound() {
		return Tenancy{}
	}
	if cluster := recorded.ClusterOf(m.Group.Selector); cluster != "" {
		return Tenancy{Cluster: cluster, Settled: true}
	}
	clusters := map[string]string{}
	var names []string
	for _, service := range m.matching {
		if cluster := service.Cluster(); cluster != "" && service.Selectable() {
			clusters[service.Name] = cluster
			names = append(names, cluster)
		}
	}
	if len(names) == 0 {
		return Tenancy{}
	}
	for _, name := range m.namedBy(slots, stored, recorded) {
		if cluster := clusters[name]; cluster != "" {
			return Tenancy{Cluster: cluster, Settled: true}
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	switch {
	case len(names) == 1:
		return Tenancy{Cluster: names[0]}
	case len(clusters) > maxSortedClusters:
		return Tenancy{rivals: []string{names[0], names[len(names)-1]}}
	default:
		return Tenancy{rivals: names[:min(len(names), maxNamedClusters)]}
	}
}

// namedBy lists the Services that the route names under the slot's selector, the most
// telling first: what its slots have stored, what stored slots had that may be gone
// now, and what the request says for new slots. A pin can name any cluster's Service, so it counts
// only if every slot has one, and then after the Service that it took the slot from.
func (m *Match) namedBy(slots []Match, storedRoute *route.Route, recorded Recorded) []string {
	var stored, requested, pinned []string
	allPinned := true
	for i := range slots {
		other := &slots[i]
		switch {
		case other.Group.Selector != m.Group.Selector, !other.TakesOne():
			continue
		case other.WasPinned:
			pinned = append(pinned, other.InUse...)
			continue
		case other.Stored != nil:
			stored = append(stored, other.InUse...)
		case !other.Pinned():
			requested = append(requested, other.InUse...)
		}
		allPinned = false
	}
	names := slices.Concat(stored, m.NamedIn(storedRoute), requested)
	if allPinned {
		return slices.Concat(names, recorded.ServicesOf(m.Group.Selector), pinned)
	}
	return names
}
