package reconcile

import (
	"maps"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/selector"
)

// feed is an input for one namespace of -n, or for all if the scope is empty.
type feed struct {
	input *input
	scope string
}

// cache holds what the lists have returned, and the watches have changed since.
// It is safe for concurrent use.
type cache struct {
	inputs inputs
	// changes is told of every namespace that a change to the cache affects.
	changes *changes

	mutex sync.Mutex
	// items lacks a feed until it has been listed, so a failed list is never read as an empty one.
	items map[feed]kube.Items[object]
	// built holds the snapshots of the namespaces that others look into, until they change.
	built map[string]snapshot
	// dependents holds, for a namespace, the others whose routes looked into it
	// since it last changed.
	dependents map[string]map[string]bool
}

func newCache(inputs inputs, changes *changes) *cache {
	return &cache{inputs: inputs, changes: changes, items: map[feed]kube.Items[object]{}, built: map[string]snapshot{}, dependents: map[string]map[string]bool{}}
}

// replace stores a list.
func (c *cache) replace(f feed, items kube.Items[object]) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	before, listed := c.items[f]
	c.items[f] = items
	namespaces := slices.Collect(maps.Keys(before))
	for other, held := range c.items {
		// Routes may have been waiting for this feed, even if it is empty.
		if other == f || !listed && other.scope == f.scope {
			namespaces = slices.AppendSeq(namespaces, maps.Keys(held))
		}
	}
	slices.Sort(namespaces)
	for _, namespace := range slices.Compact(namespaces) {
		// A list does not say when its objects changed.
		c.changed(namespace, time.Time{})
	}
}

// put stores one change.
func (c *cache) put(f feed, namespace, name string, item object) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !sameEndpoints(c.items[f][namespace][name], item) && c.items[f].Put(namespace, name, item) {
		c.changed(namespace, time.Now())
	}
}

// namespaces lists those of a scope that have objects.
func (c *cache) namespaces(scope string) (namespaces []string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for f, items := range c.items {
		if f.scope == scope {
			namespaces = slices.AppendSeq(namespaces, maps.Keys(items))
		}
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}

// release frees a namespace that will not be planned again. Where routes can look
// into other namespaces, it keeps all but the routes.
func (c *cache) release(namespace string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for f, items := range c.items {
		if f.input.kind != "" || c.inputs.consents == nil {
			delete(items, namespace)
		}
	}
}

func (c *cache) changed(namespace string, at time.Time) {
	c.changes.add(namespace, at)
	for dependent := range c.dependents[namespace] {
		c.changes.add(dependent, at)
	}
	delete(c.built, namespace)
	delete(c.dependents, namespace)
}

// has reports whether an input has been listed for a namespace.
func (c *cache) has(in *input, namespace string) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.listed(in, namespace)
}

func (c *cache) listed(in *input, namespace string) bool {
	return c.items[feed{in, namespace}] != nil || c.items[feed{in, metav1.NamespaceAll}] != nil
}

// snapshot returns a namespace and those that its routes look into, or false
// until all that it requires has been listed.
func (c *cache) snapshot(namespace string) (snapshot, bool) {
	if slices.ContainsFunc(c.inputs.required(), func(in *input) bool { return !c.has(in, namespace) }) {
		return snapshot{}, false
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	own, others := c.build(namespace), selector.Catalog{}
	for _, route := range own.routes {
		for _, other := range route.foreign {
			if c.dependents[other] == nil {
				c.dependents[other] = map[string]bool{}
			}
			if _, found := c.built[other]; !found {
				c.built[other] = c.build(other)
			}
			c.dependents[other][namespace], others[other] = true, c.built[other].catalog[other]
		}
	}
	return own.with(namespace, others), true
}

func (c *cache) build(namespace string) snapshot {
	all := contents{hasEndpoints: c.listed(c.inputs.endpoints, namespace)}
	for _, items := range c.items {
		all.add(items[namespace])
	}
	return all.snapshot(namespace)
}
