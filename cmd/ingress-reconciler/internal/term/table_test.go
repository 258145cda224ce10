package term

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTableFitsEveryWidthAndKeepsEachNameWhole(t *testing.T) {
	const first, second = "a3f9c1d27be84a05b6c1e0d9f4a7b2c8", "a1d74be09c2f4f6b8e35a0c7d912e6f4"
	reason := strings.Repeat("a long reason ", 12) + first + "," + second + " " + strings.Repeat("x", 200)
	for width := 40; width <= 200; width++ {
		text := draw(t, width, func(s *Screen) {
			s.Table([][]string{{"SERVICE", "NAME", "STATE", "REASON"}, {second, "wéb", "dead", reason}, {"a", "b", "current", ""}}, 2, "SERVICE")
		})
		for line := range strings.Lines(text) {
			require.LessOrEqual(t, utf8.RuneCountInString(line), width+1, text)
		}
		require.Contains(t, strings.Join(strings.Fields(text), ""), strings.ReplaceAll(reason, " ", ""))
		require.Equal(t, []int{1, 2}, []int{strings.Count(text, first), strings.Count(text, second)}, text)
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
		"a column moves below": {40, []string{
			"NAME",
			"a-route-with-long-name",
			"    service: service-of-cluster-0123",
			"    its Service has gone, and no other",
			"    one matches",
			"b",
			"    service: web",
		}},
	} {
		assert.Equal(t, strings.Join(c.want, "\n")+"\n", draw(t, c.width, func(s *Screen) { s.Table(rows, Uncolored, "SERVICE") }), name)
	}
}

func TestTableColorsOneColumnAndStaysAligned(t *testing.T) {
	text := drawInColor(t, 80, func(s *Screen) { s.Table([][]string{{"dead", "ok", "a"}, {"b\n", "stale", "c"}}, 1) })
	assert.Equal(t, "dead  \x1b[32mok\x1b[0m     a\nb\\n   \x1b[33mstale\x1b[0m  c\n", text)
}

func TestTableWithNoRowsPrintsNothing(t *testing.T) {
	assert.Empty(t, draw(t, 80, func(s *Screen) { s.Table(nil, Uncolored) }))
}
