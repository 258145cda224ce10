package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/myorg/ingress-reconciler/cmd/ingress-reconciler/internal/term"
	"github.com/myorg/ingress-reconciler/selector/route"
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

// withoutColumn takes a table whose first row is its headings.
func withoutColumn(rows [][]string, heading string) (narrower [][]string) {
	at := slices.Index(rows[0], heading)
	for _, row := range rows {
		narrower = append(narrower, slices.Concat(row[:at], row[at+1:]))
	}
	return narrower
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

// routeID opens each entry of a document that covers several routes.
type routeID struct {
	Kind      route.Kind `json:"kind"`
	Namespace string     `json:"namespace"`
	Name      string     `json:"name"`
}

func idOf(route *route.Route) routeID { return routeID{route.Kind, route.Namespace, route.Name} }

// title names the route in a sentence.
func (r routeID) title() string { return fmt.Sprintf("%s %s/%s", r.Kind, r.Namespace, r.Name) }

// cell names the route in a table. It gives the kind too, unless that is Ingress.
func (r routeID) cell() string {
	if r.Kind == route.Ingress {
		return r.Name
	}
	return strings.ToLower(string(r.Kind)) + "/" + r.Name
}

// age is "?" for a move that no run has recorded, and so dated, yet.
func age(at time.Time) string {
	if at.IsZero() {
		return "?"
	}
	return duration.HumanDuration(max(0, time.Since(at)))
}

// countIn is the last line of a table, as in "3 slots in team-a". No namespaces stand for all.
func countIn(count int, noun string, namespaces []string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s in %s", count, noun, cmp.Or(strings.Join(namespaces, ", "), "all namespaces"))
}
