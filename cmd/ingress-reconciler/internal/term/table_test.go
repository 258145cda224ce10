package term

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTableFitsEveryWidthAndKeepsTheWholeReason(t *testing.T) {
	reason := strings.Repeat("a long reason ", 12) + strings.Repeat("x", 200)
	for width := 40; width <= 200; width++ {
		text := draw(t, width, func(s *Screen) {
			s.Table([][]string{{"NAMESPACE", "NAME", "STATE", "REASON"}, {strings.Repeat("n", 63), "wéb", "dead", reason}, {"a", "b", "current", ""}}, 2)
		})
		for line := range strings.Lines(text) {
			require.LessOrEqual(t, utf8.RuneCountInString(line), width+1, text)
		}
		require.Contains(t, strings.Join(strings.Fields(text), ""), "wébdead"+strings.ReplaceAll(reason, " ", ""))
	}
}

func TestTableGivesWayAsTheTerminalNarrows(t *testing.T) {
	rows := [][]string{
		{"NAME", "SERVICE", "REASON"},
		{"a-route-with-long-name", "service-of-cluster-0123", "its Service has gone, and no other one matches"},
		{"b", "web", ""},
	}
	for name, c := range map[string]struct {
		width int
		want  []string
	}{
		"a pipe gets one line a row": {0, []string{
			"NAME                    SERVICE                  REASON",
			"a-route-with-long-name  service-of-cluster-0123  its Service has gone, and no other one matches",
			"b                       web                      ",
		}},
		"the reason is wrapped": {79, []string{
			"NAME                    SERVICE                  REASON",
			"a-route-with-long-name  service-of-cluster-0123  its Service has gone, and no",
			"                                                 other one matches",
			"b                       web",
		}},
		"the reason moves below": {78, []string{
			"NAME                    SERVICE",
			"a-route-with-long-name  service-of-cluster-0123",
			"    its Service has gone, and no other one matches",
			"b                       web",
		}},
		"the name is cut last": {40, []string{
			"NAME                    SERVICE",
			"a-route-with-long-name  service-…er-0123",
			"    its Service has gone, and no other",
			"    one matches",
			"b                       web",
		}},
	} {
		assert.Equal(t, strings.Join(c.want, "\n")+"\n", draw(t, c.width, func(s *Screen) { s.Table(rows, Uncolored) }), name)
	}
}

func TestTableColorsOneColumnAndStaysAligned(t *testing.T) {
	text := drawInColor(t, 80, func(s *Screen) { s.Table([][]string{{"dead", "ok", "a"}, {"b\n", "stale", "c"}}, 1) })
	assert.Equal(t, "dead  \x1b[32mok\x1b[0m     a\nb\\n   \x1b[33mstale\x1b[0m  c\n", text)
}

func TestTableWithNoRowsPrintsNothing(t *testing.T) {
	assert.Empty(t, draw(t, 80, func(s *Screen) { s.Table(nil, Uncolored) }))
}
