package reconcile

import (
	"sync"
	"time"

	"github.com/myorg/ingress-reconciler/reconcile/internal/queue"
)

// firstPass tracks what a run has yet to do before each route has had a result:
// the lists, the plans of their namespaces, and the tasks that those plans queued.
// It is safe for concurrent use.
type firstPass struct {
	// over is closed once nothing is left.
	over     chan struct{}
	started  time.Time
	progress func(done, total int)

	mutex      sync.Mutex
	listed     bool
	namespaces int
	routes     map[queue.Key]bool
	done       int
	ended      time.Time
}

// newFirstPass takes nil for no progress.
func newFirstPass(progress func(done, total int)) *firstPass {
	return &firstPass{over: make(chan struct{}), started: time.Now(), progress: progress, routes: map[queue.Key]bool{}}
}

func (p *firstPass) allListed() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.listed = true
	p.endIfDone()
}

func (p *firstPass) expectNamespaces(count int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.namespaces += count
}

func (p *firstPass) namespacePlanned() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.namespaces--
	p.endIfDone()
}

func (p *firstPass) expectRoute(route queue.Key) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.routes[route] = true
}

// routeFinished passes over a route that was not expected.
func (p *firstPass) routeFinished(route queue.Key) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if !p.routes[route] {
		return
	}
	delete(p.routes, route)
	p.done++
	if p.progress != nil {
		p.progress(p.done, p.done+len(p.routes))
	}
	p.endIfDone()
}

func (p *firstPass) endIfDone() {
	nothingLeft := p.listed && p.namespaces == 0 && len(p.routes) == 0
	if nothingLeft && p.ended.IsZero() {
		p.ended = time.Now()
		close(p.over)
	}
}

func (p *firstPass) isOver() bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return !p.ended.IsZero()
}

// duration is how long the pass took, or has taken so far.
func (p *firstPass) duration() time.Duration {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.ended.IsZero() {
		return time.Since(p.started)
	}
	return p.ended.Sub(p.started)
}
