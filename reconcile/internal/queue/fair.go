package queue

import "slices"

// Fair is a line of items for each namespace. Namespaces take turns, so a long
// line delays only its own items. The zero Fair is empty.
type Fair[T comparable] struct {
	// order lists the namespaces that have items, longest unserved first.
	order []string
	lines map[string][]T
}

// Push puts an item at the end of its namespace's line.
func (f *Fair[T]) Push(namespace string, item T) {
	if f.lines == nil {
		f.lines = map[string][]T{}
	}
	if len(f.lines[namespace]) == 0 {
		f.order = append(f.order, namespace)
	}
	f.lines[namespace] = append(f.lines[namespace], item)
}

// Line returns a namespace's items. The caller may reorder them.
func (f *Fair[T]) Line(namespace string) []T { return f.lines[namespace] }

// All returns every item, a namespace at a time.
func (f *Fair[T]) All() (items []T) {
	for _, namespace := range f.order {
		items = append(items, f.lines[namespace]...)
	}
	return items
}

// passOver is the rank of a namespace that may not have a turn now.
const passOver = -1

// Next returns the first item of the namespace whose turn it is: the one of the
// lowest rank, and among those the longest unserved. A negative rank passes over
// a namespace.
func (f *Fair[T]) Next(rankOf func(namespace string, first T) int) (next T, found bool) {
	var lowest int
	for _, namespace := range f.order {
		first := f.lines[namespace][0]
		rank := rankOf(namespace, first)
		if rank < 0 {
			continue
		}
		if rank == 0 {
			return first, true
		}
		if !found || rank < lowest {
			next = first
			lowest = rank
			found = true
		}
	}
	return next, found
}

// Pop takes the first item of the namespace that is longest unserved, or the zero T if there is none.
func (f *Fair[T]) Pop() (item T) {
	if len(f.order) > 0 {
		item = f.lines[f.order[0]][0]
		f.Serve(f.order[0], item)
	}
	return item
}

// Serve removes an item, and sends its namespace to the back.
func (f *Fair[T]) Serve(namespace string, item T) {
	f.Remove(namespace, item)
	if len(f.lines[namespace]) > 0 {
		f.leaveOrder(namespace)
		f.order = append(f.order, namespace)
	}
}

// Remove takes an item out of line, if it is there.
func (f *Fair[T]) Remove(namespace string, item T) {
	line := f.lines[namespace]
	i := slices.Index(line, item)
	switch {
	case i < 0:
		return
	case len(line) == 1:
		delete(f.lines, namespace)
		f.leaveOrder(namespace)
	case i == 0:
		// Unlike Delete, this takes the same time for a line of any length.
		clear(line[:1])
		f.lines[namespace] = line[1:]
	default:
		f.lines[namespace] = slices.Delete(line, i, i+1)
	}
}

func (f *Fair[T]) leaveOrder(namespace string) {
	i := slices.Index(f.order, namespace)
	f.order = slices.Delete(f.order, i, i+1)
}
