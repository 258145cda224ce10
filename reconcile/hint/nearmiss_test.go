package hint_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/fixture"
	"github.com/myorg/ingress-reconciler/reconcile/hint"
)

func TestAMisspeltKeyIsToldWhatWasMeant(t *testing.T) {
	for key, meant := range map[string]string{
		"myorg.io/backend-stratgy":        "myorg.io/backend-strategy",
		"myorg.io/backend-stratgy-path-2": "myorg.io/backend-strategy-path-2",
		"myorg.io/Backend_Match.Labels":   "myorg.io/backend-match-labels",
		"myorg.io/match-labels":           "myorg.io/backend-match-labels",
		"myorg.io/backend-labels":         "myorg.io/backend-match-labels",
		"backend-match-by-path":           "myorg.io/backend-match-by-path",
		"example.com/backend-match-label": "myorg.io/backend-match-labels",
	} {
		assert.Equal(t, []hint.NearMiss{{Key: key, Meant: meant}}, hint.NearMisses(fixture.Config, map[string]string{key: ""}))
	}
}

func TestKeysThatAreRightRefusedOrForeignAreNoNearMisses(t *testing.T) {
	assert.Empty(t, hint.NearMisses(fixture.Config, map[string]string{
		"myorg.io/backend-strategy":    "",
		"myorg.io/backend-match-label": "",
		"myorg.io/backend-protocol":    "",
		"myorg.io/reconcile-timestamp": "",
		"myorg.io/weights":             "",
		"example.com/backend-weights":  "",
	}))
}

func TestNearMissesAreSortedAndTellAPrefixFromASpelling(t *testing.T) {
	misses := hint.NearMisses(fixture.Config, map[string]string{"myorg.io/backend-stratgy": "", "example.com/backend-match-labels": ""})
	require.Len(t, misses, 2)
	assert.Equal(t, "example.com/backend-match-labels has another prefix than myorg.io/backend-match-labels, and is ignored", misses[0].String())
	assert.Equal(t, "myorg.io/backend-stratgy looks like a misspelling of myorg.io/backend-strategy, and is ignored", misses[1].String())
}

func TestPrefixesAreThoseThatHoldASelector(t *testing.T) {
	assert.Equal(t, []string{"a.io", "b.io", "c.io"}, hint.Prefixes(map[string]string{
		"c.io/backend-match-by-rule":       "",
		"b.io/backend-match-by-path":       "",
		"a.io/backend-match-labels":        "",
		"a.io/backend-match-labels-path-0": "",
		"d.io/backend-strategy":            "",
		"e.io/match-labels":                "",
	}))
}
