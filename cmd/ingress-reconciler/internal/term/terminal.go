// Package term writes for people: tables, colour, a progress line and logs. It
// escapes whatever could act on a terminal, since much of the text comes from tenants.
package term

import (
	"io"
	"os"

	"golang.org/x/term"
)

const (
	// minWidth is the narrowest terminal that output is fitted to.
	minWidth = 40
	// defaultWidth is for a terminal that does not tell its size.
	defaultWidth = 80
)

// IsTerminal reports whether a stream is a terminal.
func IsTerminal(w io.Writer) bool { return widthOf(w) > 0 }

// widthOf returns zero for a stream that is not a terminal.
func widthOf(w io.Writer) int {
	file, isFile := w.(*os.File)
	if !isFile || !term.IsTerminal(int(file.Fd())) {
		return 0
	}
	width, _, _ := term.GetSize(int(file.Fd()))
	if width <= 0 {
		return defaultWidth
	}
	return max(width, minWidth)
}
