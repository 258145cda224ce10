package conformance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// A generator whose cases were all refused would agree with any policy.
func TestRandomCasesCoverEveryResult(t *testing.T) {
	for _, features := range []bool{false, true} {
		counts := map[string]int{}
		for _, c := range Random(1, 1800, features) {
			switch got := c.Predict(); {
			case got.InvalidKey != "":
				counts["invalid"]++
			case got.Refusal != "":
				counts["no match"]++
			case got.Warning != "":
				counts["warned"]++
			case Spec(got.Route) == Spec(c.Object(c.Request)):
				counts["as written"]++
			default:
				counts["rewritten"]++
			}
		}
		assert.Len(t, counts, 5)
		for result, count := range counts {
			assert.Greater(t, count, map[bool]int{false: 80, true: 30}[features], result)
		}
		assert.Equal(t, Random(1, 100, features), Random(1, 100, features))
	}
}

func TestRandomCasesReachEveryFeature(t *testing.T) {
	var all strings.Builder
	for _, c := range Random(1, 4000, true) {
		got := c.Predict()
		fmt.Fprintln(&all, got.Refusal, Backends(got.Route))
	}
	for _, want := range []string{
		"[bridge-", "-taken", "has that name", "has no consent", "only headless", "and so its bridge",
		"-other/", ":90,", ":500", "weight above 0", "not a list of weights", "not a namespace name",
		"moves from path-", "moves from rule-", "names no path", "names no rule", "stands twice", "holds several entries", "to pin", "any or ready",
		"references differ", "differ in the labels", "into another namespace",
	} {
		assert.True(t, strings.Contains(all.String(), want), want)
	}
}
