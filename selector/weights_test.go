package selector

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAWeightIsSharedAmongTheServicesOfItsEntry(t *testing.T) {
	catalog := catalogOf(service("a", "app=web track=stable"), service("b", "app=web track=stable"), service("c", "app=web track=canary"))
	for text, want := range map[string]string{
		"track=stable:90, track=canary:10": "a:45,b:45,c:10",
		"track=stable:5, track=canary:1":   "a:2500,b:2500,c:1000",
		"track=canary:0, track:1000":       "a:500,b:500,c:0",
		"track in (stable, canary) : 1":    "a:333,b:333,c:333",
		"track=stable:2, track=none:7":     "a:1,b:1",
	} {
		d := decideFirst(t, httpRoute(selecting("strategy", "weighted", "weights", text), "x"), catalog)
		assert.Equal(t, want, d.Want.String(), text)
	}
}

func TestWeightsThatAreAllZeroAreNoMatch(t *testing.T) {
	d := decideFirst(t, httpRoute(selecting("strategy", "weighted", "weights", "app:0"), "x"), catalogOf(web("a")))
	assert.Equal(t, `rule-0: selector "app=web" in namespace shop matches no Service that has a weight above 0: `+
		"correct the weights, or the Services' labels", d.NoMatch)
}

func TestWeightsAreUpToSixteenTermsWithNumbersUpToAThousand(t *testing.T) {
	entries, err := parseWeights(strings.Repeat("a:1000,", 16))
	require.NoError(t, err)
	assert.Len(t, entries, 16)
	for _, text := range []string{"", "a", "a:", ":1", "a:-1", "a:1.5", "a:1001", "a b:1", strings.Repeat("a:1,", 17)} {
		_, err := parseWeights(text)
		assert.ErrorIs(t, err, errWeights, text)
	}
}
