package route

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/fixture/manifest"
)

func TestANumberedAnnotationBeatsALineAndALineBeatsThePlainOne(t *testing.T) {
	route := ingress(manifest.Selecting("match-labels-path-0", "numbered", byPath, "/0: line\n/1: line"), "/0>x", "/1>x", "/2>x")
	for i, want := range []string{"numbered", "line", "app=web"} {
		options := route.settings(&route.Slots[i]).options()
		assert.Equal(t, want, options.SelectorText())
	}
}

func TestValuesAreTrimmedAndKeywordsTakeAnyCase(t *testing.T) {
	for _, c := range []struct {
		opt  option
		text string
		want Options
	}{
		{matchLabels, " - ", Options{}},
		{matchName, "web-*\n", Options{Name: "web-*"}},
		{strategy, " Round-Robin ", Options{Strategy: RoundRobin}},
		{onNoMatch, "WAIT", Options{Wait: true}},
		{onNoMatch, "Reject", Options{}},
		{otherNamespace, "far ", Options{Namespace: "far"}},
		{matchEndpoints, "Ready", Options{Ready: true}},
		{matchEndpoints, "Any", Options{}},
		{pin, " web-1", Options{Pin: "web-1"}},
	} {
		var got Options
		require.NoError(t, got.set(c.opt, c.text))
		assert.Equal(t, c.want, got, c.text)
	}
}

func TestAWrongValueIsRefused(t *testing.T) {
	for _, c := range []struct {
		opt        option
		text, want string
	}{
		{matchName, "web-?", "is not a Service name"},
		{matchName, "", "is not a Service name"},
		{strategy, "", "is not a strategy"},
		{onNoMatch, "keep", "is not a way to treat no match"},
		{otherNamespace, "a.b", "is not a namespace name"},
		{matchEndpoints, "true", "is not a way to treat endpoints"},
		{pin, "Web", "is not the name of a Service to pin"},
		{pin, "cm-acme-http-solver-x", "is not the name of a Service to pin"},
	} {
		assert.ErrorContains(t, new(Options).set(c.opt, c.text), c.want, c.text)
	}
}
