package selector

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/record"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// takenSuffix is added to the name that a slot gives its bridge while a foreign Service
// has that name, so that the foreign Service gets no traffic.
const takenSuffix = "-taken"

// Choice is the result for one slot. The Match is the input that it was made from.
type Choice struct {
	*catalog.Match
	// Chosen are the candidates that are to get the traffic. For a pinned slot, they would without the pin.
	Chosen []*catalog.Service
	// Want is what the slot names after admission.
	Want route.Backends
	// Why is the cause of the binary's move, if it makes one, and Hold what keeps it from a further one.
	Why  record.Why
	Hold Hold
	// Next is the Service that a slot which stays would move to, whether that is ready yet or not.
	Next *catalog.Service
	// Home is that of the slot's group. It is zero for a canary, and under a strategy.
	Home record.Home
	// Canary is whether the slot is on another candidate than its group, as it was written.
	Canary bool
	// NoMatch gives the slot, selector, namespace, cause and cure if nothing was chosen, or the pinned Service is of no use.
	NoMatch string
	// Unready says which backend has no ready endpoint, unless the slot takes any.
	Unready string
}

// NewChoices starts a Choice for each slot, in which nothing is chosen yet.
func NewChoices(matches []catalog.Match) []Choice {
	choices := make([]Choice, len(matches))
	for i := range matches {
		choices[i] = Choice{Match: &matches[i], Want: matches[i].Slot.Backends, NoMatch: matches[i].Fault}
	}
	return choices
}

// Stale reports whether the slot is to name something else.
func (c Choice) Stale() bool { return !slices.Equal(c.Slot.Backends, c.Want) }

// Waiting reports whether the slot has no match, and has asked to wait for one.
func (c Choice) Waiting() bool { return c.NoMatch != "" && c.Options.Wait && !c.Taken && !c.Pinned() }

// Held reports whether a planned move has to wait.
func (c Choice) Held() bool { return c.Hold.Reason != "" && !c.Pinned() }

// FollowsPin reports whether a pin decides what the slot leads to. A bridge goes on
// following its selector, so that it is right when the pin goes.
func (c Choice) FollowsPin() bool { return c.Pinned() && c.Bridge == "" }

// AlsoMatches returns a candidate that is not alike the chosen one, if no strategy or pin says which is meant.
func (c Choice) AlsoMatches() *catalog.Service {
	if c.Options.Strategy != "" || c.Pinned() || len(c.Chosen) == 0 {
		return nil
	}
	for _, service := range c.Candidates {
		if service != c.Chosen[0] && !c.Alike(service, c.Chosen[0]) {
			return service
		}
	}
	return nil
}

// AwayFromHome names the labels in which the chosen Service differs from home, or is empty.
func (c Choice) AwayFromHome() string {
	if c.Home.Service == "" || c.Pinned() || len(c.Chosen) == 0 || c.Home.Is(c.Chosen[0]) {
		return ""
	}
	differences := c.ShapeOf(c.Chosen[0]).Differences(c.Home.Shape)
	if len(differences) == 0 {
		return ""
	}
	return fmt.Sprintf("%s: Service %s has other labels than its home %s (%s): if that is meant, edit the selector, which resets home",
		c.Slot.ID, c.Chosen[0].Name, c.Home.Service, strings.Join(differences, ", "))
}

// Conclude works out what the slot is to name, from its pin or from what was chosen.
func (c *Choice) Conclude(services catalog.Catalog) {
	own := c.Route.Namespace
	switch {
	case c.Pinned():
		c.Want = c.Naming(route.Backend{Name: c.Options.Pin})
		c.NoMatch = ""
		if fault := PinFault(services.Service(own, c.Options.Pin), c.Slot.Port); fault != "" {
			c.NoMatch = fmt.Sprintf("%s: it is pinned to Service %s, which %s: pin another, or unpin it", c.Slot.ID, c.Options.Pin, fault)
		} else {
			c.Unready = c.describeUnready(services[own], services.Service(own, c.Options.Pin))
		}
	case c.NoMatch != "":
		c.keepStored()
	case len(c.Chosen) > 0:
		c.Want = c.backends()
		c.Unready = c.describeUnready(c.Namespace, c.Chosen...)
	}
}

// PinFault says why a Service, which may be nil, is of no use to a pin. It is empty if it is.
func PinFault(service *catalog.Service, port route.Port) string {
	switch {
	case service == nil:
		return "does not exist"
	case !service.Exposes(port):
		return "does not expose port " + port.String()
	default:
		return ""
	}
}

// keepStored says what a slot without a match is to name.
func (c *Choice) keepStored() {
	switch {
	case !c.Keeps:
	case !c.IsList:
		c.Want = c.Naming(c.Stored[0])
	case !slices.Equal(uniform(c.Stored), uniform(c.Want)):
		c.Want = uniform(c.Stored)
	}
	if c.Taken && c.Want[0].Name == c.Bridge {
		c.Want = route.Backends{{Name: c.Bridge + takenSuffix}}
	}
}

// uniform returns the references of a list as admission writes them, all with the first one's port and filters.
func uniform(list route.Backends) route.Backends {
	list = slices.Clone(list)
	for i := range list {
		list[i].Odd = false
	}
	return list
}

// backends returns the references that lead to the chosen Services.
func (c *Choice) backends() route.Backends {
	namespace := ""
	if c.From != c.Route.Namespace {
		namespace = c.From
	}
	switch {
	case c.Bridge != "":
		return c.Naming(route.Backend{Name: c.Bridge})
	case !c.IsList:
		return c.Naming(route.Backend{Name: c.Chosen[0].Name, Namespace: namespace})
	}
	backends := make(route.Backends, len(c.Chosen))
	for i, share := range c.Shares(c.Chosen) {
		backends[i] = route.Backend{Name: c.Chosen[i].Name, Namespace: namespace, Weight: share}
	}
	return backends
}

func (c *Choice) describeUnready(namespace *catalog.Namespace, backends ...*catalog.Service) string {
	at := slices.IndexFunc(backends, func(s *catalog.Service) bool { return c.Options.Ready && namespace.Unready(s, c.Slot.Port) })
	if at < 0 {
		return ""
	}
	service := backends[at]
	text := fmt.Sprintf("%s: Service %s in namespace %s has no ready endpoint for port %s: check its pods and its targetPort",
		c.Slot.ID, service.Name, service.Namespace, c.Slot.Port)
	if c.Home.Service == "" || c.Pinned() {
		return text
	}
	for _, other := range catalog.Filter(c.Candidates, c.IsReady) {
		if !Eligible(c.ShapeOf(other), c.ShapeOf(service), c.Home.Shape) {
			return fmt.Sprintf("%s. %s is ready, but has other labels: to let the route use every match, set %s",
				text, other.Name, c.Route.Config.Key("strategy"))
		}
	}
	return text
}

// Destination returns the Service that a run is to move the slot to, now or later, or nil.
func (c Choice) Destination() *catalog.Service {
	switch {
	case c.Pinned() || !c.TakesOne():
		return nil
	case c.Why != "":
		return c.Chosen[0]
	default:
		return cmp.Or(c.Hold.Service, c.Next)
	}
}
