package cli

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mitchellh/go-wordwrap"
	"golang.org/x/term"
)

// screen is output for people. On a terminal it fits the width and has colour, and
// anywhere else each row is one line. It makes all text printable. Flush returns
// the first error.
type screen struct {
	*bufio.Writer
	// width is zero unless it is a terminal.
	width int
}

func isTerminal(w io.Writer) bool { return terminalWidth(w) > 0 }

func terminalWidth(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return 0
	}
	if width, _, _ := term.GetSize(int(file.Fd())); width > 0 {
		return max(width, 40)
	}
	return 80
}

func wantsColor() bool { return os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" }

func newScreen(w io.Writer) *screen { return &screen{bufio.NewWriter(w), terminalWidth(w)} }

func (s *screen) terminal() bool { return s.width > 0 }

// colors lists the states, outcomes and statuses by their ANSI colour.
var colors = map[int][]string{
	31: {"dead", "unready", "invalid", "failed", "refused", "not-mutated", "unresolved", "error"},
	33: {"stale", "deferred", "waiting", "pinned", "overlap", "warning", "unknown"},
	32: {"current", "repaired", "ok", "admitted"},
}

func (s *screen) paint(word string) string {
	for code, words := range colors {
		if s.terminal() && wantsColor() && slices.Contains(words, word) {
			return fmt.Sprintf("\x1b[%dm%s\x1b[0m", code, word)
		}
	}
	return word
}

func (s *screen) text(text string) {
	for _, line := range wrap(printable(text), s.width) {
		fmt.Fprintln(s, line)
	}
}

// shellWord matches a word with the spaces that are inside its quotes.
var shellWord = regexp.MustCompile(`(?:'[^']*'|\\'|[^ '])+`)

// command breaks a shell command only where it can still be pasted.
func (s *screen) command(command string) {
	words := shellWord.FindAllString(printable(command), -1)
	line := words[0]
	for _, word := range words[1:] {
		if len(line)+len(word)+3 > s.width {
			fmt.Fprintln(s, line, `\`)
			line = " "
		}
		line += " " + word
	}
	fmt.Fprintln(s, line)
}

// wrap breaks at spaces, and within a word that is wider than a line. Zero is no width.
func wrap(text string, width int) (lines []string) {
	if width <= 0 || text == "" {
		return []string{text}
	}
	for line := range strings.SplitSeq(wordwrap.WrapString(text, uint(width)), "\n") {
		for part := range slices.Chunk([]rune(line), width) {
			lines = append(lines, string(part))
		}
	}
	return lines
}

const (
	gap = 2
	// A last column with less room than minProse goes on lines of its own.
	minProse = 30
)

// table aligns rows, and colours the column of the given number. On a terminal it
// wraps the last column, and cuts the widest others until they fit: first those after
// the names that the user may have to type.
func (s *screen) table(rows [][]string, colored int) {
	if len(rows) == 0 {
		return
	}
	last := len(rows[0]) - 1
	widths := make([]int, last+1)
	for _, row := range rows {
		for i := range row {
			row[i] = printable(row[i])
			widths[i] = max(widths[i], utf8.RuneCountInString(row[i]))
		}
	}
	indent := func() (total int) {
		for _, width := range widths[:last] {
			total += width + gap
		}
		return total
	}
	below := s.terminal() && widths[last] > 12 && s.width-indent() < min(minProse, widths[last])
	reserved := widths[last]
	if below {
		reserved = -gap
	}
	names := 1 + slices.IndexFunc(rows[0][:last], func(heading string) bool { return heading == "NAME" || heading == "ROUTE" })
	for _, cut := range []struct {
		widths []int
		floor  int
	}{{widths[names:last], 10}, {widths[:last], 4}} {
		for s.terminal() && indent()+min(reserved, minProse) > s.width && slices.Max(cut.widths) > cut.floor {
			cut.widths[slices.Index(cut.widths, slices.Max(cut.widths))]--
		}
	}
	for n, row := range rows {
		line := s.cells(row[:last], widths, colored)
		if !below {
			fmt.Fprintln(s, s.trim(line+strings.Join(wrap(row[last], s.width-indent()), "\n"+strings.Repeat(" ", indent()))))
			continue
		}
		if line = s.trim(line); line != "" {
			fmt.Fprintln(s, line)
		}
		if isHeading := n == 0 && row[last] == strings.ToUpper(row[last]); row[last] != "" && !isHeading {
			fmt.Fprintln(s, "    "+strings.Join(wrap(row[last], s.width-4), "\n    "))
		}
	}
}

func (s *screen) trim(line string) string {
	if s.terminal() {
		return strings.TrimRight(line, " ")
	}
	return line
}

// cells pads each cell to its width. One that is too wide loses its middle, since
// names tend to differ at their ends.
func (s *screen) cells(row []string, widths []int, colored int) string {
	var line strings.Builder
	for i, cell := range row {
		if runes := []rune(cell); len(runes) > widths[i] {
			cell = string(runes[:widths[i]/2]) + "…" + string(runes[len(runes)-(widths[i]-1)/2:])
		}
		padding := strings.Repeat(" ", widths[i]+gap-utf8.RuneCountInString(cell))
		if i == colored {
			cell = s.paint(cell)
		}
		line.WriteString(cell + padding)
	}
	return line.String()
}
