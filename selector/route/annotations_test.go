package route

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/e2e/fixture/manifest"
)

func TestPinKeysAreAllOrThoseOfOneSlot(t *testing.T) {
	route := ingress(manifest.Selecting("match-pin", "a", "match-pin-path-1", "a", "match-pin-path-10", "a"))
	const key = "myorg.io/backend-match-pin"
	assert.Equal(t, []string{key, key + "-path-1", key + "-path-10"}, route.PinKeys(""))
	assert.Equal(t, []string{key + "-path-1"}, route.PinKeys("path-1"))
	assert.Empty(t, route.PinKeys("path-0"))
}

func TestAKeySplitsIntoOptionAndSlot(t *testing.T) {
	type parts struct {
		opt    option
		slotID string
		known  bool
	}
	for key, want := range map[string]parts{
		"match-labels":         {matchLabels, "", true},
		"strategy-path-10":     {strategy, "path-10", true},
		"weights-rule-0":       {weights, "rule-0", true},
		"match-pin-default":    {pin, "default", true},
		"match-labels-path-01": {},
		"match-labels-path":    {},
		"protocol":             {},
	} {
		opt, slotID, known := annotation{key: key}.split()
		assert.Equal(t, want, parts{opt, slotID, known}, key)
	}
}

func TestOnlyAnExcerptOfAnOversizedValueIsKept(t *testing.T) {
	longest := strings.Repeat("a", maxValueBytes)
	assert.Equal(t, longest, newAnnotation("match-labels", longest).text)
	assert.Equal(t, longest+"b", newAnnotation(byPath, longest+"b").text, "lines have a higher limit")

	excerpt := newAnnotation("match-labels", longest+"b")
	assert.Regexp(t, `^a{60}\.\.\. \(SHA-256 [0-9a-f]{64}\)$`, excerpt.text)
	assert.Equal(t, maxValueBytes+1, excerpt.size)
	assert.False(t, excerpt.sameText(newAnnotation("match-labels", longest+"c")))
}

func TestSameTextIgnoresTheKeyButNotItsAbsence(t *testing.T) {
	assert.True(t, newAnnotation("strategy-path-0", "first").sameText(newAnnotation("strategy-path-1", "first")))
	assert.False(t, newAnnotation("strategy", "").sameText(annotation{}))
}

func TestOnlyAnnotationsWithOurPrefixAreRead(t *testing.T) {
	got := Config{Prefix: "example.com"}.ownAnnotations(map[string]string{
		"example.com/backend-strategy": "first", "example.com/reconcile-timestamp": "now", "myorg.io/backend-strategy": "newest",
	})
	assert.Equal(t, []annotation{{key: "strategy", text: "first", size: 5}}, got)
}

func TestOneLineCollapsesWhiteSpace(t *testing.T) {
	assert.Equal(t, "a=b, c", OneLine(" a=b,\n\t c\n"))
}
