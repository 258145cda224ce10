package term

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Uncolored is the column to give Table if none has colour.
const Uncolored = -1

const (
	// gap is the space between two columns.
	gap = 2
	// A last column wider than shortProse needs minProse, or its whole width if that
	// is less, to stay beside the others.
	shortProse = 12
	minProse   = 30
	// belowIndent sets off what a row has on lines of its own.
	belowIndent = 4
)

// Table aligns rows, and colours the column of the given number. The last column is prose, which
// a terminal wraps. Nothing is ever cut, since the user may have to type it. If the rows are too
// wide, the columns under the headings of givesWay move below each row, in that order, until the rest fit.
func (s *Screen) Table(rows [][]string, coloredColumn int, givesWay ...string) {
	if len(rows) == 0 {
		return
	}
	rows = printableRows(rows)
	layout := newLayout(rows, s.width, givesWay)
	for i, row := range rows {
		cells := s.padCells(row, layout, coloredColumn)
		prose := row[len(layout.widths)]
		if !layout.proseBelow {
			s.writeRow(cells + s.wrapIndented(prose, layout.proseStart()))
			continue
		}
		s.writeRowUnlessBlank(cells)
		if isHeading := i == 0 && prose == strings.ToUpper(prose); !isHeading {
			s.writeBelow(layout.movedCells(rows[0], row))
			s.writeBelow(prose)
		}
	}
}

func printableRows(rows [][]string) [][]string {
	printable := make([][]string, len(rows))
	for i, row := range rows {
		for _, cell := range row {
			printable[i] = append(printable[i], Printable(cell))
		}
	}
	return printable
}

// layout is how a table shares out the width of a screen.
type layout struct {
	// widths are those of every column but the last.
	widths []int
	// moved holds the columns that go below each row.
	moved map[int]bool
	// proseBelow is whether the last column goes on lines of its own, below each row.
	proseBelow bool
}

func newLayout(rows [][]string, screenWidth int, givesWay []string) layout {
	widths := make([]int, len(rows[0]))
	last := len(widths) - 1
	longestWord := 0
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
		for _, word := range unbroken.FindAllString(row[last], -1) {
			longestWord = max(longestWord, utf8.RuneCountInString(word))
		}
	}
	l := layout{widths: widths[:last], moved: map[int]bool{}}
	if screenWidth == 0 {
		return l
	}
	room := widths[last]
	if room > shortProse {
		room = max(min(room, minProse), longestWord)
	}
	l.proseBelow = l.proseStart()+room > screenWidth
	for _, heading := range givesWay {
		// With nothing beside them, the columns need no gap at their end.
		fits := l.proseStart()-gap <= screenWidth
		if column := slices.Index(rows[0], heading); !fits && column >= 0 {
			l.moved[column] = true
		}
	}
	return l
}

// proseStart is the room that the columns before the last take up.
func (l layout) proseStart() int {
	total := 0
	for i, width := range l.widths {
		if !l.moved[i] {
			total += width + gap
		}
	}
	return total
}

// movedCells gives each with its heading, as in "moved: 5m, from: web-1". It leaves out those that are "-".
func (l layout) movedCells(headings, row []string) string {
	var cells []string
	for i := range l.widths {
		if l.moved[i] && row[i] != "-" {
			cells = append(cells, strings.ToLower(headings[i])+": "+row[i])
		}
	}
	return strings.Join(cells, ", ")
}

// padCells joins the cells that stay in the row, each with the gap after it.
func (s *Screen) padCells(row []string, l layout, coloredColumn int) string {
	var line strings.Builder
	for i, width := range l.widths {
		if l.moved[i] {
			continue
		}
		cell := row[i]
		padding := strings.Repeat(" ", width+gap-utf8.RuneCountInString(cell))
		if i == coloredColumn {
			cell = s.paint(cell)
		}
		line.WriteString(cell + padding)
	}
	return line.String()
}

func (s *Screen) writeBelow(text string) {
	if text != "" {
		fmt.Fprintln(s, strings.Repeat(" ", belowIndent)+s.wrapIndented(text, belowIndent))
	}
}

// wrapIndented wraps a text that starts at the indent, and indents its further lines as much.
func (s *Screen) wrapIndented(text string, indent int) string {
	return strings.Join(wrap(text, s.width-indent), "\n"+strings.Repeat(" ", indent))
}

// writeRow drops the padding at the end on a terminal, where it could spill into another line.
func (s *Screen) writeRow(row string) {
	if s.IsTerminal() {
		row = strings.TrimRight(row, " ")
	}
	fmt.Fprintln(s, row)
}

func (s *Screen) writeRowUnlessBlank(row string) {
	if strings.Trim(row, " ") != "" {
		s.writeRow(row)
	}
}
