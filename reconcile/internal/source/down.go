package source

import (
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
)

// Down holds the feeds that cannot be read, with their errors. It is safe for concurrent use.
type Down struct {
	mutex   sync.Mutex
	errors  map[feed]error
	changed bool
}

// set takes nil for a feed that is back.
func (d *Down) set(f feed, err error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	_, wasDown := d.errors[f]
	if wasDown != (err != nil) {
		d.changed = true
	}
	if err == nil {
		delete(d.errors, f)
		return
	}
	if d.errors == nil {
		d.errors = map[feed]error{}
	}
	d.errors[f] = err
}

func (d *Down) has(f feed) bool {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.errors[f] != nil
}

// TakeChanged reports whether a feed has gone down or come back since the last call.
func (d *Down) TakeChanged() bool {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	changed := d.changed
	d.changed = false
	return changed
}

// Errors returns each distinct error, sorted, and whether routes may be missing because
// of them. None are missing of a kind that the cluster does not have.
func (d *Down) Errors() (errs []error, partial bool) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	byText := map[string]error{}
	for _, err := range d.errors {
		byText[err.Error()] = err
		if !errors.Is(err, kube.ErrNoGatewayAPI) {
			partial = true
		}
	}
	for _, text := range slices.Sorted(maps.Keys(byText)) {
		errs = append(errs, byText[text])
	}
	return errs, partial
}
