package cli

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func draw(t *testing.T, width int, render func(*screen)) string {
	t.Setenv("NO_COLOR", "1")
	var out strings.Builder
	s := newScreen(&out)
	s.width = width
	render(s)
	require.NoError(t, s.Flush())
	return out.String()
}

func TestTableFitsEveryWidthAndKeepsTheWholeReason(t *testing.T) {
	reason := strings.Repeat("a long reason ", 12) + strings.Repeat("x", 200)
	for width := 40; width <= 200; width++ {
		text := draw(t, width, func(s *screen) {
			s.table([][]string{{"NAMESPACE", "NAME", "STATE", "REASON"}, {strings.Repeat("n", 63), "wéb", "dead", reason}, {"a", "b", "current", ""}}, 2)
		})
		for line := range strings.Lines(text) {
			require.LessOrEqual(t, utf8.RuneCountInString(line), width+1, text)
		}
		require.Contains(t, strings.Join(strings.Fields(text), ""), "wébdead"+strings.ReplaceAll(reason, " ", ""))
	}
}

func TestLongCommandCanBePasted(t *testing.T) {
	assert.Equal(t, "kubectl patch --namespace=a \\\n  '--patch={\"a\": \"b c d\"}' web\n", draw(t, 40, func(s *screen) {
		s.command(`kubectl patch --namespace=a '--patch={"a": "b c d"}' web`)
	}))
}
