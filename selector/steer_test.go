package selector

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// randomWalks is how many seeds are tried on each form.
const randomWalks = 10

// walk makes random changes to a world whose route belongs to the tenant cluster blue.
type walk struct {
	*world
	random *rand.Rand
	notes  notes
	paths  []string
}

func pick[T comparable](random *rand.Rand, items ...T) T { return items[random.IntN(len(items))] }

// A name says which cluster its Service belongs to.
func (w *walk) addService() string {
	name := pick(w.random, "blue-1", "blue-2", "blue-3", "a-green", "z-green", "a-plain", "z-plain")
	labels := pick(w.random, production, preview)
	if strings.HasPrefix(name, "blue") {
		labels = pick(w.random, ofCluster("blue"), ofCluster("blue"), "app=web "+clusterLabel+"=blue")
	}
	if strings.HasSuffix(name, "green") {
		labels = ofCluster("green")
	}
	w.add(name, labels)
	return "add " + name + " " + labels
}

func (w *walk) changeService() string {
	if len(w.workloads) == 0 {
		return w.addService()
	}
	name := pick(w.random, slices.Sorted(maps.Keys(w.workloads))...)
	switch w.random.IntN(4) {
	case 0:
		w.remove(name)
		return "remove " + name
	case 1:
		w.replies(name, pick(w.random, Accepted, Refused, TimedOut))
	default:
		w.pods(name, w.random.IntN(3), w.random.IntN(2))
	}
	return fmt.Sprint("change ", name, w.workloads[name].slice, w.workloads[name].reply)
}

func (w *walk) changeRoute() string {
	n := maps.Clone(w.notes)
	paths := w.paths
	pinKey := pick(w.random, "match-pin", "match-pin-"+w.slot().Slot.ID)
	switch w.random.IntN(5) {
	case 0:
		n = selecting("strategy", pick(w.random, "newest", "oldest", "first", "sticky", "unique"))
	case 1:
		n = selecting()
	case 2:
		n[pinKey] = pick(w.random, "blue-1", "a-plain", "sorry")
	case 3:
		paths = []string{"/", "/2", "/canary>" + pick(w.random, "blue-2", "z-plain")}[w.random.IntN(2) : 2+w.random.IntN(2)]
	}
	if w.tryApply(n, paths...).Refusal != "" {
		return "refused"
	}
	w.notes = n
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
		w.pass(pick(w.random, 10*time.Second, time.Minute, time.Hour))
		return "wait"
	case 8:
		w.probe(pick(w.random, 1, 3))
		return "probe"
	case 9:
		w.probes = nil
		w.pause(pick(w.random, 0, time.Minute), "")
		return "pause, and stop probing"
	case 10:
		w.unguarded = true
		w.run()
		w.unguarded = false
		return "run unseen"
	default:
		w.run()
		return "run"
	}
}

// Each run also requires that its stamp is accepted, and that a second run has nothing to write.
func TestAfterAnyChangesOneRunSettlesARouteWithinItsCluster(t *testing.T) {
	for seed := range uint64(randomWalks) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			simulate(t, everyForm, func(start *world) {
				w := walk{world: start, random: rand.New(rand.NewPCG(seed, 0)), notes: selecting(), paths: []string{"/", "/2"}}
				w.startOn("blue-1", ofCluster("blue"), w.notes, w.paths...)
				for range 60 {
					w.Log(w.step(), w.reached())
					require.NotContains(w, strings.Join(w.reached(), " "), "green")
				}
				w.run()
			})
		})
	}
}
