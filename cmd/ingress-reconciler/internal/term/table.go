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
	// proseIndent sets off a last column that has lines of its own.
	proseIndent = 4
	// A column is cut to readableWidth before any is cut to narrowestWidth.
	readableWidth  = 10
	narrowestWidth = 4
)

// Table aligns rows, and colours the column of the given number. The last column is
// prose. On a terminal that is wrapped but never cut, and the others are cut to fit.
func (s *Screen) Table(rows [][]string, coloredColumn int) {
	if len(rows) == 0 {
		return
	}
	rows = printableRows(rows)
	layout := newLayout(rows, s.width)
	for i, row := range rows {
		cells := s.padCells(row, layout.widths, coloredColumn)
		prose := row[len(layout.widths)]
		isHeading := i == 0 && prose == strings.ToUpper(prose)
		switch {
		case !layout.proseBelow:
			s.writeRow(cells + s.wrapIndented(prose, layout.proseStart()))
		case isHeading, prose == "":
			s.writeRowUnlessBlank(cells)
		default:
			s.writeRowUnlessBlank(cells)
			fmt.Fprintln(s, strings.Repeat(" ", proseIndent)+s.wrapIndented(prose, proseIndent))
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
	// proseBelow is whether the last column goes on lines of its own, below each row.
	proseBelow bool
}

func newLayout(rows [][]string, screenWidth int) layout {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	last := len(widths) - 1
	l := layout{widths: widths[:last]}
	if screenWidth == 0 {
		return l
	}

	// limit is where the last column has to start at the latest.
	limit := screenWidth - min(widths[last], minProse)
	if widths[last] > shortProse && l.proseStart() > limit {
		l.proseBelow = true
		// With nothing beside them, the columns need no gap at their end.
		limit = screenWidth + gap
	}
	// The user may have to type a route's namespace and name, so those are cut last.
	afterName := 1 + slices.IndexFunc(rows[0][:last], isNameHeading)
	l.cut(afterName, readableWidth, limit)
	l.cut(0, narrowestWidth, limit)
	return l
}

func isNameHeading(heading string) bool { return heading == "NAME" || heading == "ROUTE" }

// proseStart is the room that the columns before the last take up.
func (l *layout) proseStart() int {
	total := 0
	for _, width := range l.widths {
		total += width + gap
	}
	return total
}

// cut narrows the widest of the columns from firstColumn on, until all columns fit
// the limit or those are down to the floor.
func (l *layout) cut(firstColumn, floor, limit int) {
	widths := l.widths[firstColumn:]
	for l.proseStart() > limit && slices.Max(widths) > floor {
		widest := slices.Index(widths, slices.Max(widths))
		widths[widest]--
	}
}

// padCells joins the cells that have a width, each with the gap after it.
func (s *Screen) padCells(row []string, widths []int, coloredColumn int) string {
	var line strings.Builder
	for i, width := range widths {
		cell := shorten(row[i], width)
		padding := strings.Repeat(" ", width+gap-utf8.RuneCountInString(cell))
		if i == coloredColumn {
			cell = s.paint(cell)
		}
		line.WriteString(cell + padding)
	}
	return line.String()
}

// shorten drops the middle of a text that is too wide, since names tend to differ at their ends.
func shorten(text string, width int) string {
	runes := []rune(text)
	if len(runes) <= width {
		return text
	}
	head := runes[:width/2]
	tail := runes[len(runes)-(width-1)/2:]
	return string(head) + "…" + string(tail)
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
