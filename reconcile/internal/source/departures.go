package source

import (
	"slices"
	"sync"
	"time"

	"github.com/myorg/ingress-reconciler/selector"
)

const (
	// departureMemory gives the routes of a Service time to record it, even through a restart of Kyverno.
	departureMemory = 5 * time.Minute
	// maxDepartures is for each namespace. The earliest are forgotten first.
	maxDepartures = 1000
)

// Departures remembers the Services that a watch has lately seen deleted or relabelled.
// The zero value is empty. It is safe for concurrent use.
type Departures struct {
	mutex       sync.Mutex
	byNamespace map[string][]selector.Departure
}

// note takes two versions of an item, of which either may be nil. It passes over all but Services.
func (d *Departures) note(namespace string, before, after item) {
	was, wasService := before.(serviceItem)
	if !wasService {
		return
	}
	next, _ := after.(serviceItem)
	departure, departed := was.service.Depart(next.service, time.Now())
	if !departed {
		return
	}

	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.byNamespace == nil {
		d.byNamespace = map[string][]selector.Departure{}
	}
	all := d.byNamespace[namespace]
	if len(all) == 0 {
		time.AfterFunc(departureMemory, func() { d.expire(namespace) })
	}
	all = append(all, departure)
	d.byNamespace[namespace] = all[max(0, len(all)-maxDepartures):]
}

// expire forgets a namespace's old departures, and comes back for the rest.
func (d *Departures) expire(namespace string) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	isOld := func(departure selector.Departure) bool { return time.Since(departure.At) >= departureMemory }
	recent := slices.DeleteFunc(d.byNamespace[namespace], isOld)
	if len(recent) == 0 {
		delete(d.byNamespace, namespace)
		return
	}
	d.byNamespace[namespace] = recent
	time.AfterFunc(departureMemory-time.Since(recent[0].At), func() { d.expire(namespace) })
}

func (d *Departures) in(namespace string) []selector.Departure {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return slices.Clone(d.byNamespace[namespace])
}
