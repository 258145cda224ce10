package queue

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// lineOf files each item under its first letter.
func lineOf(items ...string) *Fair[string] {
	line := &Fair[string]{}
	for _, item := range items {
		line.Push(item[:1], item)
	}
	return line
}

func TestNamespacesAreServedByRankAndThenInTurn(t *testing.T) {
	for name, tc := range map[string]struct {
		ranks map[string]int
		want  []string
	}{
		"all of rank zero": {nil, []string{"a1", "b1", "c1", "a2", "b2", "a3"}},
		"all of rank one":  {map[string]int{"a": 1, "b": 1, "c": 1}, []string{"a1", "b1", "c1", "a2", "b2", "a3"}},
		"lowest first":     {map[string]int{"a": 3, "b": 1, "c": 2}, []string{"b1", "b2", "c1", "a1", "a2", "a3"}},
		"passed over":      {map[string]int{"a": passOver}, []string{"b1", "c1", "b2"}},
	} {
		line := lineOf("a1", "a2", "a3", "b1", "b2", "c1")
		var served []string
		for {
			item, found := line.Next(func(namespace, _ string) int { return tc.ranks[namespace] })
			if !found {
				break
			}
			line.Serve(item[:1], item)
			served = append(served, item)
		}
		assert.Equal(t, tc.want, served, name)
	}
}

func TestRemoveKeepsTheOrderOfTheRest(t *testing.T) {
	for item, want := range map[string][]string{
		"a1": {"a2", "a3", "b1"},
		"a2": {"a1", "a3", "b1"},
		"b1": {"a1", "a2", "a3"},
		"b9": {"a1", "a2", "a3", "b1"},
	} {
		line := lineOf("a1", "b1", "a2", "a3")
		line.Remove(item[:1], item)
		assert.Equal(t, want, line.All(), item)
	}
	assert.Equal(t, []string{"a1", "a2"}, lineOf("a1", "b1", "a2").Line("a"))
}
