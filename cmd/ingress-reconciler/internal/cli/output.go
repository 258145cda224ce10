package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/myorg/ingress-reconciler/reconcile/report"
)

type format string

const (
	tableFormat format = "table"
	jsonFormat  format = "json"
	wideFormat  format = "wide"
	yamlFormat  format = "yaml"
)

func (o *format) flag(f *pflag.FlagSet, more ...string) {
	*o = tableFormat
	f.VarP(oneOf(o, append([]string{string(tableFormat), string(jsonFormat)}, more...)...), "output", "o", "format of the report")
}

// printable escapes whatever a terminal would act on or hide.
func printable(text string) string {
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

func printJSON[T any](w io.Writer, document T) error {
	encoder := json.NewEncoder(controlEscaper{w})
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(document)
}

// controlEscaper escapes the control characters that encoding/json lets through.
// Each Write must be whole JSON text.
type controlEscaper struct{ io.Writer }

var unescapedControls = regexp.MustCompile(`[\x7f-\x9f\x{202a}-\x{202e}\x{2066}-\x{2069}]`)

func (e controlEscaper) Write(text []byte) (int, error) {
	_, err := e.Writer.Write(unescapedControls.ReplaceAllFunc(text, func(control []byte) []byte {
		return fmt.Appendf(nil, `\u%04x`, bytes.Runes(control)[0])
	}))
	return len(text), err
}

// emit prints the document as JSON, or else has render write it for people. The
// exit code is the given one unless printing fails.
func emit[T any](w io.Writer, output format, code int, document T, render func(*screen)) (int, error) {
	out := newScreen(w)
	var err error
	if output == jsonFormat {
		err = printJSON(out, document)
	} else {
		render(out)
	}
	if err = errors.Join(err, out.Flush()); err != nil {
		return exitFailed, err
	}
	return code, nil
}

func strictIf(condition bool) int {
	if condition {
		return exitStrict
	}
	return exitDone
}

// printReport prints nothing for a run that listed nothing: an empty report
// would read as a healthy cluster.
func printReport(w io.Writer, output format, results report.Report) error {
	if results.Partial && len(results.Results) == 0 {
		return nil
	}
	summary := results.Summary()
	if output == jsonFormat {
		return printJSON(w, struct {
			Summary     map[report.Outcome]int `json:"summary"`
			Results     []report.Result        `json:"results"`
			OtherPrefix []report.Result        `json:"otherPrefix,omitempty"`
		}{summary, results.Results, results.OtherPrefix})
	}
	out := newScreen(w)
	if summary[report.Current] < len(results.Results)+len(results.OtherPrefix) {
		rows := [][]string{{"NAMESPACE", "NAME", "KIND", "OUTCOME", "REASON"}}
		for _, results := range [][]report.Result{results.Results, results.OtherPrefix} {
			for _, result := range results {
				if result.Outcome != report.Current {
					rows = append(rows, []string{result.Namespace, result.Name, string(result.Kind), string(result.Outcome), result.Reason})
				}
			}
		}
		out.table(rows, 3)
	}
	out.text(tally(len(results.Results), "annotated", report.Outcomes(), summary))
	return out.Flush()
}

// tally gives a total, then the counts that are not zero.
func tally[T ~string](total int, noun string, order []T, counts map[T]int) string {
	text, separator := fmt.Sprint(total, " ", noun), ":"
	for _, name := range order {
		if counts[name] > 0 {
			text, separator = fmt.Sprintf("%s%s %d %s", text, separator, counts[name], name), ","
		}
	}
	return text
}
