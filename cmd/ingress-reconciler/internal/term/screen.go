package term

import (
	"bufio"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mitchellh/go-wordwrap"
)

// Screen is buffered output for people. On a terminal it fits the width and has
// colour. Anywhere else nothing is wrapped, so that each row is one line for grep.
// Its methods make their text printable, apart from those of the embedded Writer.
// Flush returns the first error of any write.
type Screen struct {
	*bufio.Writer
	width int
}

// NewScreen returns a Screen that fits the stream.
func NewScreen(w io.Writer) *Screen { return NewScreenOfWidth(w, widthOf(w)) }

// NewScreenOfWidth takes the stream for a terminal of that width, or for none if it is zero.
func NewScreenOfWidth(w io.Writer, width int) *Screen {
	return &Screen{Writer: bufio.NewWriter(w), width: width}
}

// Width is zero unless the screen is a terminal.
func (s *Screen) Width() int { return s.width }

// IsTerminal reports whether output is wrapped and coloured.
func (s *Screen) IsTerminal() bool { return s.width > 0 }

// Text writes a paragraph.
func (s *Screen) Text(text string) {
	for _, line := range wrap(Printable(text), s.width) {
		fmt.Fprintln(s, line)
	}
}

// Diagnostic writes "place: severity: message" as a compiler does, and indents any further lines.
func (s *Screen) Diagnostic(place, severity, message string) {
	const indent = "  "
	text := Printable(place + ": " + severity + ": " + message)
	for i, line := range wrap(text, s.width-len(indent)) {
		if i > 0 {
			line = indent + line
		}
		fmt.Fprintln(s, strings.Replace(line, " "+severity+":", " "+s.paint(severity)+":", 1))
	}
}

// unbroken matches what is best kept on one line: a word, or one name in a list or a path.
var unbroken = regexp.MustCompile(`[^ ,/]*[,/]|[^ ,/]+`)

// wrap breaks at spaces. A width of zero or less means no limit.
func wrap(text string, width int) []string {
	if width <= 0 || text == "" {
		return []string{text}
	}
	var lines []string
	for line := range strings.SplitSeq(wordwrap.WrapString(text, uint(width)), "\n") {
		if utf8.RuneCountInString(line) <= width {
			lines = append(lines, line)
		} else {
			lines = append(lines, breakWord(line, width)...)
		}
	}
	return lines
}

// breakWord breaks after commas and slashes, and within a name only if that is wider than a line.
func breakWord(word string, width int) []string {
	lines := []string{""}
	for _, name := range unbroken.FindAllString(word, -1) {
		for part := range slices.Chunk([]rune(name), width) {
			if utf8.RuneCountInString(lines[len(lines)-1])+len(part) > width {
				lines = append(lines, "")
			}
			lines[len(lines)-1] += string(part)
		}
	}
	return lines
}
