package source

import (
	"maps"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/reconcile/internal/snapshot"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// feed is an input as one list covers it: for a namespace of -n, or for all if that is empty.
type feed struct {
	input *Input
	list  string
}

// Cache holds what the lists have returned, and the watches have changed since. It
// tells its Changes of every namespace that a change affects. It is safe for
// concurrent use.
type Cache struct {
	inputs  Inputs
	changes *Changes

	mutex sync.Mutex
	// items lacks a feed until it has been listed, so a failed list is never read as an empty one.
	items map[feed]kube.Items[item]
	// built holds the snapshots of the namespaces that others look into, until they change.
	built map[string]snapshot.Snapshot
	// dependents holds, for a namespace, the others whose routes looked into it
	// since it last changed.
	dependents map[string]map[string]bool
}

// NewCache returns an empty cache.
func NewCache(inputs Inputs, changes *Changes) *Cache {
	return &Cache{
		inputs:     inputs,
		changes:    changes,
		items:      map[feed]kube.Items[item]{},
		built:      map[string]snapshot.Snapshot{},
		dependents: map[string]map[string]bool{},
	}
}

// replace stores a list.
func (c *Cache) replace(f feed, items kube.Items[item]) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	before, wasListed := c.items[f]
	c.items[f] = items
	affected := slices.Collect(maps.Keys(before))
	if wasListed {
		affected = slices.AppendSeq(affected, maps.Keys(items))
	} else {
		// Any route may have been waiting for this feed, even if it is empty.
		affected = c.namespaces(f.list)
	}
	for _, namespace := range affected {
		// A list does not say when its objects changed.
		c.changed(namespace, time.Time{})
	}
}

// put stores one change.
func (c *Cache) put(f feed, namespace, name string, changed item) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	before := c.items[f][namespace][name]
	if sameReadiness(before, changed) || !c.items[f].Put(namespace, name, changed) {
		return
	}
	c.changed(namespace, time.Now())
	// A route may be dead until it gets this Service.
	if isNewService := before == nil && f.input == c.inputs.Services; isNewService {
		c.changes.Hasten(namespace)
	}
}

func (c *Cache) changed(namespace string, at time.Time) {
	c.changes.Add(namespace, at)
	for dependent := range c.dependents[namespace] {
		c.changes.Add(dependent, at)
	}
	delete(c.built, namespace)
	delete(c.dependents, namespace)
}

// Namespaces returns those of a list that have objects, sorted.
func (c *Cache) Namespaces(list string) []string {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.namespaces(list)
}

func (c *Cache) namespaces(list string) []string {
	var namespaces []string
	for f, items := range c.items {
		if f.list == list {
			namespaces = slices.AppendSeq(namespaces, maps.Keys(items))
		}
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}

// Release frees a namespace that will not be planned again. Where routes can look
// into other namespaces, it frees only the routes.
func (c *Cache) Release(namespace string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for f, items := range c.items {
		if f.input.kind != "" || c.inputs.Consents == nil {
			delete(items, namespace)
		}
	}
}

// HasIngresses reports whether the Ingresses of a namespace have been listed.
func (c *Cache) HasIngresses(namespace string) bool {
	return c.has(c.inputs.Routes[route.Ingress], namespace)
}

func (c *Cache) has(input *Input, namespace string) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.listed(input, namespace)
}

func (c *Cache) listed(input *Input, namespace string) bool {
	return c.items[feed{input, namespace}] != nil || c.items[feed{input, metav1.NamespaceAll}] != nil
}

// Snapshot returns a namespace and those that its routes look into, or false
// until all that it requires has been listed.
func (c *Cache) Snapshot(namespace string) (snapshot.Snapshot, bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, input := range c.inputs.required() {
		if !c.listed(input, namespace) {
			return snapshot.Snapshot{}, false
		}
	}
	own := c.build(namespace)
	others := catalog.Catalog{}
	for _, route := range own.Routes {
		for _, other := range route.Foreign {
			others[other] = c.lookInto(other, namespace)
		}
	}
	return own.With(namespace, others), true
}

// lookInto returns a namespace's Services, and has the dependent planned again when they change.
func (c *Cache) lookInto(namespace, dependent string) *catalog.Namespace {
	if c.dependents[namespace] == nil {
		c.dependents[namespace] = map[string]bool{}
	}
	c.dependents[namespace][dependent] = true
	if _, found := c.built[namespace]; !found {
		c.built[namespace] = c.build(namespace)
	}
	return c.built[namespace].Catalog[namespace]
}

func (c *Cache) build(namespace string) snapshot.Snapshot {
	contents := snapshot.Contents{}
	for _, items := range c.items {
		for _, kept := range items[namespace] {
			kept.addTo(&contents)
		}
	}
	return contents.Snapshot(namespace)
}
