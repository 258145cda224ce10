package queue

// workers counts the turns that run in one lane.
type workers struct {
	busy int
	// shares holds the namespaces that have a turn running.
	shares map[string]share
}

// share is what one namespace's running turns take.
type share struct{ workers, load int }

func newWorkers() workers { return workers{shares: map[string]share{}} }

// allows keeps a quarter of the workers for namespaces that have none, so turns
// that hang cannot block another tenant.
func (w *workers) allows(namespace string, limit, load, maxLoad int) bool {
	held := w.shares[namespace]
	if held.workers == 0 {
		return w.busy < limit
	}
	reserved := max(1, limit/4)
	return w.busy < limit-reserved && held.load+load <= maxLoad
}

func (w *workers) take(namespace string, load int) {
	w.busy++
	held := w.shares[namespace]
	w.shares[namespace] = share{workers: held.workers + 1, load: held.load + load}
}

func (w *workers) release(namespace string, load int) {
	w.busy--
	held := w.shares[namespace]
	if held.workers == 1 {
		delete(w.shares, namespace)
		return
	}
	w.shares[namespace] = share{workers: held.workers - 1, load: held.load - load}
}
