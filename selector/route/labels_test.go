package route

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// FuzzParseSelector holds the parser to labels.Parse: the same texts are
// accepted, bar the documented differences, and they mean the same.
func FuzzParseSelector(f *testing.F) {
	for _, seed := range []string{
		"a=b", "a==b,c!=d", "a in (b, c),d notin(e)", "!a, b", "a=", "a in (,b,)", " ,a=b,,\n", "in in (in)", "x.io/a=B_1",
		"", "a in ()", "a>1", "a: b", "a=b c=d", "!a=b", "a===b", "a inx(b)", "X.io/a", "a/b/c", "a=b\x00c", "a in (b", "a in (b))",
		strings.Repeat("a", 64), strings.Repeat("a", 253) + "/b", strings.Repeat("a", 254) + "/b",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		ours, err := ParseSelector(text)
		unsupported := strings.ContainsAny(text, "<>\x00") || emptySet.MatchString(text)
		if theirs, theirErr := labels.Parse(text); theirErr == nil && !theirs.Empty() && !unsupported {
			require.NoError(t, err)
		}
		if err != nil {
			return
		}
		require.False(t, unsupported)
		theirs, err := labels.ParseToRequirements(strings.Join(slices.Collect(splitTerms(text)), ","))
		require.NoError(t, err)
		require.Len(t, ours, len(theirs))
		for _, requirement := range theirs {
			negated := slices.Contains([]selection.Operator{selection.NotEquals, selection.NotIn, selection.DoesNotExist}, requirement.Operator())
			require.True(t, slices.ContainsFunc(ours, func(t Term) bool {
				return t.Key == requirement.Key() && t.Negated == negated &&
					slices.Equal(slices.Compact(slices.Sorted(slices.Values(t.Values))), requirement.Values().List())
			}), "no term like %s", requirement.String())

			for _, value := range append(requirement.Values().List(), "other") {
				for _, set := range []labels.Set{{}, {requirement.Key(): value}} {
					var own Labels
					for key, value := range set {
						own = append(own, Label{key, value})
					}
					require.Equal(t, labels.NewSelector().Add(theirs...).Matches(set), ours.Matches(own))
				}
			}
		}
	})
}

func TestAnInvalidSelectorIsToldItsLikelyMistake(t *testing.T) {
	for text, want := range map[string]string{
		" , ":      "is blank, which never means every Service",
		"app: web": "write app=web,tier=api and not app: web or JSON",
		"v>1":      "compares with < or >",
		"a in ( )": "has an empty set",
		"a=b c=d":  "with commas between them",
	} {
		_, err := ParseSelector(text)
		require.ErrorContains(t, err, want, text)
	}
}
