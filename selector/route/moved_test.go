package route

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/e2e/fixture/manifest"
)

func TestASlotMayNotMoveAwayFromItsNumberedAnnotation(t *testing.T) {
	numbered := manifest.Selecting("strategy-path-0", "newest")
	stored := ingress(numbered, "/a>x")
	inserted := ingress(numbered, "/new>x", "/a>x")
	assert.Equal(t, `the path "/a" moves from path-0 to path-1 while myorg.io/backend-strategy-path-0 stays as it was, `+
		"so it would get other options: renumber the annotations, or use myorg.io/backend-match-by-path", config.moved(inserted, stored))
	assert.Empty(t, classic.moved(inserted, stored), "the classic policies do not check")

	for name, request := range map[string]*Route{
		"renumbered":           ingress(manifest.Selecting("strategy-path-1", "newest"), "/new>x", "/a>x"),
		"the same options":     ingress(manifest.Selecting("strategy-path-0", "newest", "strategy", "newest"), "/new>x", "/a>x"),
		"a path at the end":    ingress(numbered, "/a>x", "/new>x"),
		"a copy of the path":   ingress(numbered, "/a>x", "/a>x"),
		"an edited annotation": ingress(manifest.Selecting("strategy-path-0", "oldest"), "/new>x", "/a>x"),
	} {
		assert.Empty(t, config.moved(request, stored), name)
	}
}

func TestARuleIsDescribedByItsNameIfItHasOne(t *testing.T) {
	route := httpRoute(nil, "cart>x", "x")
	assert.Equal(t, `the rule "cart"`, route.describe(&route.Slots[0]))
	assert.Equal(t, "a rule", route.describe(&route.Slots[1]))
}
