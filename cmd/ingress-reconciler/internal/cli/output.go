package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/pflag"

	"github.com/myorg/ingress-reconciler/cmd/ingress-reconciler/internal/term"
)

// format is a value of --output.
type format string

const (
	tableFormat format = "table"
	jsonFormat  format = "json"
	wideFormat  format = "wide"
	yamlFormat  format = "yaml"
)

// outputFlag offers table, json, and any further formats of the command.
func outputFlag(f *pflag.FlagSet, output *format, further ...format) {
	*output = tableFormat
	choices := append([]format{tableFormat, jsonFormat}, further...)
	f.VarP(oneOf(output, choices...), "output", "o", "format of the report")
}

// emit prints the document as JSON, or else has render write it for people.
func emit[T any](w io.Writer, output format, document T, render func(*term.Screen)) error {
	screen := term.NewScreen(w)
	var err error
	if output == jsonFormat {
		err = term.WriteJSON(screen, document)
	} else {
		render(screen)
	}
	return errors.Join(err, screen.Flush())
}

// tally adds the counts that are not zero to a total, as in "3 slots: 1 dead, 2 current".
func tally[T ~string](total string, order []T, counts map[T]int) string {
	var parts []string
	for _, name := range order {
		if counts[name] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[name], name))
		}
	}
	if len(parts) == 0 {
		return total
	}
	return total + ": " + strings.Join(parts, ", ")
}
