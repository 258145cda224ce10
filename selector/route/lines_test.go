package route

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/e2e/fixture/manifest"
)

func TestAFaultyLineIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"\n":                               "it has no line: write lines of [HOST]PATH: SELECTOR",
		"/a":                               `the line "/a" has no colon: write [HOST]PATH: SELECTOR`,
		"/a: x=1 /b: y":                    `the line "/a: x=1 /b" holds several entries: write each on a line of its own, after | and not >`,
		"/c: x":                            `the line "/c" names no path with a Service backend: write [HOST]PATH: SELECTOR, exactly as the spec has it`,
		"/a: x\n/a: y":                     `the line "/a" stands twice: remove one`,
		"/a: x in ()":                      `the line "/a" has the value "x in ()", which has an empty set: list at least one value, as in track in (stable)`,
		"/a: " + strings.Repeat("x", 1025): `the line "/a" has a selector of 1025 bytes, and the limit is 1024: shorten it`,
		strings.Repeat("x", 8193):          "the value has 8193 bytes, and the limit is 8192: shorten it",
	} {
		route := ingress(manifest.Notes{byPath: text}, "/a>x", "/b>x")
		assert.Equal(t, "myorg.io/backend-match-by-path: "+want, refusal(route))
	}
}

func TestEachKindHasItsOwnAnnotationForLines(t *testing.T) {
	assert.Equal(t, "myorg.io/backend-match-by-path: it does not apply to this kind: use backend-match-by-rule",
		refusal(httpRoute(manifest.Notes{byPath: "/: a"}, "x")))
}
