package record_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/e2e/fixture"
	"github.com/myorg/ingress-reconciler/selector/record"
)

func TestLastChangeIsTheLatestOfASlot(t *testing.T) {
	moves := []record.Move{
		{Changes: []record.Change{{Slots: []string{"path-1"}, From: "b"}}},
		{Time: fixture.Noon, Changes: []record.Change{{Slots: []string{"path-0", "path-1"}, From: "a"}}},
	}
	at, change, _ := record.LastChange(moves, "path-0")
	assert.Equal(t, "a", change.From)
	assert.Equal(t, fixture.Noon, at)
	_, change, _ = record.LastChange(moves, "path-1")
	assert.Equal(t, "b", change.From)
	_, _, found := record.LastChange(moves, "default")
	assert.False(t, found)
}
