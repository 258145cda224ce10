package source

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

// Changes holds the namespaces that need a plan. It is safe for concurrent use.
type Changes struct {
	// Pending hands out each such namespace to one worker at a time.
	Pending workqueue.TypedDelayingInterface[string]

	mutex sync.Mutex
	// followed holds the lists whose changes count. For the others, the first pass is still to come.
	followed map[string]bool
	causes   map[string]Cause
}

// Cause is why a namespace needs a plan.
type Cause struct {
	FirstPass bool
	// At is when the first change since its last plan was seen to happen, or zero.
	At time.Time
}

// NewChanges returns an empty set. Shut down its Pending queue after use.
func NewChanges() *Changes {
	return &Changes{
		Pending:  workqueue.NewTypedDelayingQueue[string](),
		followed: map[string]bool{},
		causes:   map[string]Cause{},
	}
}

// BeginFirstPass has the namespaces of a list planned at once. With follow, their later changes count too.
func (c *Changes) BeginFirstPass(list string, namespaces []string, follow bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.followed[list] = follow
	for _, namespace := range namespaces {
		c.causes[namespace] = Cause{FirstPass: true}
		c.Pending.Add(namespace)
	}
}

// Add has a namespace planned again. The time is that of the change, or zero if unknown.
func (c *Changes) Add(namespace string, at time.Time) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !c.followed[namespace] && !c.followed[metav1.NamespaceAll] {
		return
	}
	cause := c.causes[namespace]
	if cause.At.IsZero() && !cause.FirstPass {
		cause.At = at
	}
	c.causes[namespace] = cause
	c.Pending.AddAfter(namespace, coalesce)
}

// Hasten has a namespace that has changed planned without the wait for further changes.
func (c *Changes) Hasten(namespace string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if _, hasChanged := c.causes[namespace]; hasChanged {
		c.Pending.Add(namespace)
	}
}

// Take returns why a namespace needs a plan, and counts it as planned.
func (c *Changes) Take(namespace string) Cause {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	cause := c.causes[namespace]
	delete(c.causes, namespace)
	return cause
}

// Unplanned lists the namespaces that have changed since they were last taken.
func (c *Changes) Unplanned() []string {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.Collect(maps.Keys(c.causes))
}
