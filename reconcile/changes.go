package reconcile

import (
	"maps"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
)

// coalesce lets a deletion and the creation that follows it be seen as one change.
const coalesce = 20 * time.Millisecond

// changes holds the namespaces that need a plan. It is safe for concurrent use.
type changes struct {
	pending workqueue.TypedDelayingInterface[string]

	mutex sync.Mutex
	// followed holds the scopes whose changes count. In the others, the first pass is still to come.
	followed map[string]bool
	causes   map[string]cause
}

// cause is why a namespace needs a plan.
type cause struct {
	firstPass bool
	// at is when the first change since its last plan was seen to happen, or zero.
	at time.Time
}

func newChanges() *changes {
	return &changes{pending: workqueue.NewTypedDelayingQueue[string](), followed: map[string]bool{}, causes: map[string]cause{}}
}

// beginFirstPass has the namespaces of a scope planned at once.
func (c *changes) beginFirstPass(scope string, namespaces []string, follow bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.followed[scope] = follow
	for _, namespace := range namespaces {
		c.causes[namespace] = cause{firstPass: true}
		c.pending.Add(namespace)
	}
}

// add has a namespace planned again.
func (c *changes) add(namespace string, at time.Time) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !c.followed[namespace] && !c.followed[metav1.NamespaceAll] {
		return
	}
	why := c.causes[namespace]
	if why.at.IsZero() && !why.firstPass {
		why.at = at
	}
	c.causes[namespace] = why
	c.pending.AddAfter(namespace, coalesce)
}

// take returns why a namespace needs a plan, and counts it as planned.
func (c *changes) take(namespace string) cause {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	why := c.causes[namespace]
	delete(c.causes, namespace)
	return why
}

func (c *changes) unplanned() []string {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.Collect(maps.Keys(c.causes))
}
