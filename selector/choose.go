package selector

import (
	"cmp"
	"slices"
	"time"

	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/record"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// Input is all that the choice of one Service depends on.
type Input struct {
	*catalog.Match
	// Service names the one in use. It is empty for a group that has none yet.
	Service string
	// Home is zero for a new group, and under a strategy.
	Home  record.Home
	Ready func(*catalog.Service) bool
	// Plans is false at admission, which makes no planned move and leaves the next two empty.
	Plans bool
	Seen  Observation
	Line  record.Line
}

// Result is where the rules lead.
type Result struct {
	// Service is nil if there is no match: the group is new, and its candidates differ in their labels.
	Service *catalog.Service
	// Why is the cause for which the Service in use is left, or empty.
	Why  record.Why
	Home record.Home
	// Hold is what keeps the slots from a further move.
	Hold Hold
	// Expires is when time alone could change the result, or zero.
	Expires time.Time
}

// move is what one rule says. Its target is nil if the slots stay.
type move struct {
	to  *catalog.Service
	why record.Why
	// hold and expires say why they stay, and until when.
	hold    Hold
	expires time.Time
}

// chooser is an Input with what is worked out from it once.
type chooser struct {
	Input
	ready []*catalog.Service
	// anyAccepts is whether a probe of some ready candidate was accepted.
	anyAccepts bool
}

func newChooser(in Input) *chooser {
	if !in.Options.Ready {
		in.Seen.Probes = nil
		in.Line.Holds = nil
	}
	c := &chooser{Input: in, ready: catalog.Filter(in.Candidates, in.Ready)}
	c.anyAccepts = slices.ContainsFunc(c.ready, c.accepts)
	return c
}

// Choose applies the rules of docs/rules.md until none moves the slots. The input has at least one candidate.
func Choose(in Input) Result { return newChooser(in).choose() }

func (c *chooser) choose() Result {
	result := Result{Service: c.Candidate(c.Service)}
	for {
		c.Home = NextHome(c.Match, c.Home, result.Service)
		result.Home = c.Home
		next := c.step(result.Service)
		if next.to == nil {
			result.Hold = next.hold
			result.Expires = next.expires
			return result
		}
		result.Service = next.to
		result.Why = cmp.Or(result.Why, next.why)
	}
}

// step applies the first rule that fits the Service in use, which is nil if that is gone or no
// candidate. All but the last rule are rescues.
func (c *chooser) step(current *catalog.Service) move {
	switch {
	case current == nil && c.Home.Service == "" && c.Options.Strategy == "":
		return move{to: c.firstHome(), why: whyLost(c.Match, c.Service)}
	case current == nil:
		return move{to: c.inOrder(c.Candidates)[0], why: whyLost(c.Match, c.Service)}
	case !c.Ready(current):
		return move{to: first(catalog.Filter(c.inOrder(c.eligible(current, c.ready)), c.answers)), why: record.NotReady}
	}
	if rescuers := c.acceptingInPlaceOf(current); len(rescuers) > 0 {
		return c.rescueFromRefusals(current, rescuers)
	}
	return c.plannedMove(current)
}

// firstHome chooses for a new group, among the candidates whose labels all the others have too. It takes
// the lowest name of those that are ready and not drained, and then the newest that is alike. It is nil if there is none.
func (c *chooser) firstHome() *catalog.Service {
	pool := Plainest(c.Match)
	pool = catalog.Prefer(catalog.Filter(pool, c.Ready), pool)
	pool = catalog.Prefer(catalog.Undrained(pool), pool)
	if len(pool) == 0 {
		return nil
	}
	alike := catalog.Filter(pool, func(s *catalog.Service) bool { return c.Alike(s, pool[0]) })
	return slices.MinFunc(alike, newestFirst)
}

// plannedMove leaves a Service that answers for a preferred one, unless something holds the move.
func (c *chooser) plannedMove(current *catalog.Service) move {
	if !c.Plans {
		return move{}
	}
	preferred := c.preferred(current, c.ready)
	// The holds that this run's probes are about to record count already.
	refusing := catalog.Filter(preferred, func(s *catalog.Service) bool { return c.probeHold(current, s).byProbe })
	answering := catalog.Filter(preferred, func(s *catalog.Service) bool { return c.answers(s) && !slices.Contains(refusing, s) })
	// With none that answers, the hold on the first says why.
	target := cmp.Or(first(answering), first(preferred))
	if target == nil {
		return move{hold: drainHold(c.Match, current)}
	}
	if hold := c.hold(current, target); hold.Reason != "" {
		hold.refusing = refusing[:min(len(refusing), record.MaxRemembered)]
		return move{hold: hold, expires: hold.Until}
	}
	switch {
	case current.Drained:
		return move{to: target, why: record.ByDrain}
	case c.Options.Strategy != "":
		return move{to: target, why: record.ByStrategy}
	case c.Succeeds(target, current):
		return move{to: target, why: record.ToSuccessor}
	default:
		return move{to: target, why: record.Return}
	}
}

// preferred returns the Services of a pool that a planned move would leave the current one for, the best
// first. With no strategy, those are the home Service and the eligible ones that are closer, and then successors.
// A drained Service is never preferred, and is left as if it did not answer.
func (c *chooser) preferred(current *catalog.Service, pool []*catalog.Service) []*catalog.Service {
	pool = catalog.Undrained(pool)
	if current.Drained {
		return c.inOrder(c.eligible(current, pool))
	}
	if c.Options.Strategy != "" {
		return c.inOrder(catalog.Filter(pool, func(s *catalog.Service) bool { return c.Outranks(s, current) }))
	}
	successors := catalog.Filter(pool, func(s *catalog.Service) bool { return c.Succeeds(s, current) })
	slices.SortStableFunc(successors, newestFirst)
	if c.Home.Is(current) {
		return successors
	}
	own := c.distance(current)
	closer := catalog.Filter(c.eligible(current, pool), func(s *catalog.Service) bool { return c.Home.Is(s) || c.distance(s) < own })
	return append(c.inOrder(closer), successors...)
}

// eligible returns the others of a pool that the slots may go to while the current Service is a candidate. A strategy may use all.
func (c *chooser) eligible(current *catalog.Service, pool []*catalog.Service) []*catalog.Service {
	others := catalog.Filter(pool, func(s *catalog.Service) bool { return s != current })
	if c.Options.Strategy != "" || len(others) == 0 {
		return others
	}
	inUse := c.ShapeOf(current)
	return catalog.Filter(others, func(s *catalog.Service) bool { return Eligible(c.ShapeOf(s), inUse, c.Home.Shape) })
}

// inOrder sorts a pool by the one ranking that there is:
//
//  1. the closest to home, ready or not
//  2. one that answers
//  3. one that is not drained
//  4. the home Service, then the newest; or else the strategy's choice
//  5. the lowest name
func (c *chooser) inOrder(pool []*catalog.Service) []*catalog.Service {
	if len(pool) < 2 {
		return pool
	}
	distance := map[*catalog.Service]int{}
	answers := map[*catalog.Service]bool{}
	for _, service := range pool {
		distance[service] = c.distance(service)
		answers[service] = c.answers(service)
	}
	preference := c.ByStrategy
	if c.Options.Strategy == "" {
		preference = func(a, b *catalog.Service) int {
			return cmp.Or(trueFirst(c.Home.Is(a), c.Home.Is(b)), newestFirst(a, b))
		}
	}
	return slices.SortedFunc(slices.Values(pool), func(a, b *catalog.Service) int {
		return cmp.Or(
			cmp.Compare(distance[a], distance[b]),
			trueFirst(answers[a], answers[b]),
			trueFirst(!a.Drained, !b.Drained),
			preference(a, b),
			cmp.Compare(a.Name, b.Name),
		)
	})
}

// distance is the same for all under a strategy, which has no home.
func (c *chooser) distance(service *catalog.Service) int {
	if c.Options.Strategy != "" {
		return 0
	}
	return Distance(c.ShapeOf(service), c.Home.Shape)
}

// first returns nil for none.
func first(services []*catalog.Service) *catalog.Service {
	if len(services) == 0 {
		return nil
	}
	return services[0]
}

// whyLost gives the cause for leaving a name that is no candidate's.
func whyLost(m *catalog.Match, name string) record.Why {
	switch {
	case name == "" || name == route.Placeholder:
		return record.FirstMatch
	case m.Namespace.Service(name) == nil:
		return record.Gone
	default:
		return record.Unmatched
	}
}

func newestFirst(a, b *catalog.Service) int { return b.Created.Compare(a.Created) }

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	default:
		return 1
	}
}
