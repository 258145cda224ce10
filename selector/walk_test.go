package selector_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/fixture"
	"github.com/myorg/ingress-reconciler/selector"
)

// randomWalks is how many seeds are tried on each form.
const randomWalks = 10

// walk makes random changes to a world whose route belongs to the tenant cluster blue.
type walk struct {
	*fixture.World
	random  *rand.Rand
	options fixture.Notes
	paths   []string
}

func pick[T comparable](random *rand.Rand, items ...T) T { return items[random.IntN(len(items))] }

// A name says which cluster its Service belongs to.
func (w *walk) addService() string {
	name := pick(w.random, "blue-1", "blue-2", "blue-3", "a-green", "z-green", "a-plain", "z-plain")
	labels := pick(w.random, fixture.Production, fixture.Preview)
	if strings.HasPrefix(name, "blue") {
		labels = pick(w.random, fixture.OfCluster("blue"), fixture.OfCluster("blue"), "app=web "+fixture.ClusterLabel+"=blue")
	}
	if strings.HasSuffix(name, "green") {
		labels = fixture.OfCluster("green")
	}
	w.Add(name, labels)
	return "add " + name + " " + labels
}

func (w *walk) changeService() string {
	if len(w.Workloads) == 0 {
		return w.addService()
	}
	name := pick(w.random, slices.Sorted(maps.Keys(w.Workloads))...)
	switch w.random.IntN(4) {
	case 0:
		w.Remove(name)
		return "remove " + name
	case 1:
		w.Replies(name, pick(w.random, selector.Accepted, selector.Refused, selector.TimedOut))
	default:
		w.Pods(name, w.random.IntN(3), w.random.IntN(2))
	}
	return fmt.Sprint("change ", name, w.Workloads[name].Slice)
}

func (w *walk) changeRoute() string {
	n := maps.Clone(w.options)
	paths := w.paths
	pinKey := pick(w.random, "match-pin", "match-pin-"+w.Slot().Slot.ID)
	switch w.random.IntN(5) {
	case 0:
		n = fixture.Selecting("strategy", pick(w.random, "newest", "oldest", "first", "sticky", "unique"))
	case 1:
		n = fixture.Selecting()
	case 2:
		n[pinKey] = pick(w.random, "blue-1", "a-plain", "sorry")
	case 3:
		paths = []string{"/", "/2", "/canary>" + pick(w.random, "blue-2", "z-plain")}[w.random.IntN(2) : 2+w.random.IntN(2)]
	}
	if w.TryApply(n, paths...).Refusal != "" {
		return "refused"
	}
	w.options = n
	w.paths = paths
	return fmt.Sprint("apply ", n, paths)
}

func (w *walk) step() string {
	switch w.random.IntN(14) {
	case 0, 1:
		return w.addService()
	case 2, 3, 4:
		return w.changeService()
	case 5, 6:
		return w.changeRoute()
	case 7:
		w.Pass(pick(w.random, 10*time.Second, time.Minute, time.Hour))
		return "wait"
	case 8:
		w.Probe(pick(w.random, 1, 3))
		return "probe"
	case 9:
		w.Probes = nil
		w.Pause(pick(w.random, 0, time.Minute), "")
		return "pause, and stop probing"
	case 10:
		w.Unguarded = true
		w.Run()
		w.Unguarded = false
		return "run unseen"
	default:
		w.Run()
		return "run"
	}
}

// Each run also requires that its stamp is accepted, and that a second run has nothing to write.
func TestAfterAnyChangesOneRunSettlesARouteWithinItsCluster(t *testing.T) {
	for seed := range uint64(randomWalks) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			fixture.Simulate(t, fixture.EveryForm, func(start *fixture.World) {
				w := walk{World: start, random: rand.New(rand.NewPCG(seed, 0)), options: fixture.Selecting(), paths: []string{"/", "/2"}}
				w.StartOn("blue-1", fixture.OfCluster("blue"), w.options, w.paths...)
				for range 60 {
					w.Log(w.step(), w.Reached())
					require.NotContains(w, strings.Join(w.Reached(), " "), "green")
				}
				w.Run()
			})
		})
	}
}
