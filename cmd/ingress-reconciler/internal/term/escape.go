package term

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
)

// Printable escapes whatever a terminal would act on or hide.
func Printable(text string) string {
	var out strings.Builder
	for _, c := range text {
		if strconv.IsPrint(c) {
			out.WriteRune(c)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(c), "'"))
		}
	}
	return out.String()
}

// WriteJSON writes an indented document that is safe to show on a terminal.
func WriteJSON[T any](w io.Writer, document T) error {
	encoder := json.NewEncoder(controlEscaper{w})
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(document)
}

// controlEscaper escapes the control characters that encoding/json lets through.
// Each Write must be whole JSON text.
type controlEscaper struct{ io.Writer }

// unescapedControls are DEL, the C1 controls, the marks that change the direction of text, and what else YAML forbids.
var unescapedControls = regexp.MustCompile(`[\x7f-\x9f\x{202a}-\x{202e}\x{2066}-\x{2069}\x{feff}\x{fffe}\x{ffff}]`)

func (e controlEscaper) Write(text []byte) (int, error) {
	escaped := unescapedControls.ReplaceAllFunc(text, func(control []byte) []byte {
		return fmt.Appendf(nil, `\u%04x`, bytes.Runes(control)[0])
	})
	_, err := e.Writer.Write(escaped)
	return len(text), err
}
