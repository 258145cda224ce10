package term

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// draw returns what render writes to a terminal of that width with no colour.
func draw(t *testing.T, width int, render func(*Screen)) string {
	t.Setenv("NO_COLOR", "1")
	return drawAsIs(t, width, render)
}

func drawInColor(t *testing.T, width int, render func(*Screen)) string {
	t.Setenv("NO_COLOR", "")
	t.Setenv("TERM", "xterm")
	return drawAsIs(t, width, render)
}

func drawAsIs(t *testing.T, width int, render func(*Screen)) string {
	var out strings.Builder
	screen := NewScreenOfWidth(&out, width)
	render(screen)
	require.NoError(t, screen.Flush())
	return out.String()
}

func TestTextIsWrappedOnlyOnATerminal(t *testing.T) {
	render := func(s *Screen) { s.Text("one two three\tabcdefghijkl") }
	assert.Equal(t, "one two three\\tabcdefghijkl\n", draw(t, 0, render))
	assert.Equal(t, "one two\nthree\\tabc\ndefghijkl\n", draw(t, 10, render))
}

func TestDiagnosticColorsItsSeverityAndIndentsFurtherLines(t *testing.T) {
	render := func(s *Screen) { s.Diagnostic("a.yaml:3", "error", "it has no such key") }
	assert.Equal(t, "a.yaml:3: \x1b[31merror\x1b[0m: it\n  has no such key\n", drawInColor(t, 22, render))
	assert.Equal(t, "a.yaml:3: error: it has no such key\n", drawInColor(t, 0, render))
}

func TestColorNeedsATerminalThatWantsIt(t *testing.T) {
	for name, c := range map[string]struct {
		width               int
		noColor, term, word string
		want                string
	}{
		"red":             {80, "", "xterm", "dead", "\x1b[31mdead\x1b[0m"},
		"yellow":          {80, "", "xterm", "stale", "\x1b[33mstale\x1b[0m"},
		"green":           {80, "", "xterm", "current", "\x1b[32mcurrent\x1b[0m"},
		"another word":    {80, "", "xterm", "fixed", "fixed"},
		"a pipe":          {0, "", "xterm", "dead", "dead"},
		"NO_COLOR":        {80, "1", "xterm", "dead", "dead"},
		"a dumb terminal": {80, "", "dumb", "dead", "dead"},
	} {
		t.Setenv("NO_COLOR", c.noColor)
		t.Setenv("TERM", c.term)
		assert.Equal(t, c.want, NewScreenOfWidth(nil, c.width).paint(c.word), name)
	}
}

type fullDisk struct{}

var errFull = errors.New("disk full")

func (fullDisk) Write([]byte) (int, error) { return 0, errFull }

func TestFlushReportsAFailedWrite(t *testing.T) {
	screen := NewScreen(fullDisk{})
	screen.Text("lost")
	assert.ErrorIs(t, screen.Flush(), errFull)
}

func TestAFileIsNoTerminal(t *testing.T) {
	file, err := os.CreateTemp(t.TempDir(), "out")
	require.NoError(t, err)
	defer file.Close()
	assert.False(t, IsTerminal(file))
	assert.Zero(t, NewScreen(file).Width())
}
