package source

import (
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/myorg/ingress-reconciler/selector"
)

// departureMemory gives the routes of a Service time to record it, even through a restart of Kyverno.
const departureMemory = 5 * time.Minute

// Departures remembers the Services that a watch has lately seen deleted or relabelled.
// The zero value is empty. It is safe for concurrent use.
type Departures struct {
	mutex       sync.Mutex
	byNamespace map[string]map[string]selector.Departure
}

// note takes two versions of an item, of which either may be nil. It passes over all but Services.
func (d *Departures) note(before, after item) {
	was, wasService := before.(serviceItem)
	if !wasService {
		return
	}
	next, _ := after.(serviceItem)
	departure, departed := was.service.Depart(next.service, time.Now())
	if !departed {
		return
	}
	service := types.NamespacedName{Namespace: was.service.Namespace, Name: was.service.Name}

	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.byNamespace == nil {
		d.byNamespace = map[string]map[string]selector.Departure{}
	}
	if d.byNamespace[service.Namespace] == nil {
		d.byNamespace[service.Namespace] = map[string]selector.Departure{}
	}
	_, known := d.byNamespace[service.Namespace][service.Name]
	d.byNamespace[service.Namespace][service.Name] = departure
	if !known {
		time.AfterFunc(departureMemory, func() { d.expire(service) })
	}
}

// expire forgets a Service, or waits longer if it has departed again meanwhile.
func (d *Departures) expire(service types.NamespacedName) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	departures := d.byNamespace[service.Namespace]
	if left := departureMemory - time.Since(departures[service.Name].At); left > 0 {
		time.AfterFunc(left, func() { d.expire(service) })
		return
	}
	delete(departures, service.Name)
	if len(departures) == 0 {
		delete(d.byNamespace, service.Namespace)
	}
}

func (d *Departures) in(namespace string) map[string]selector.Departure {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return maps.Clone(d.byNamespace[namespace])
}
