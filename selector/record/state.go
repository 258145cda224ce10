// Package record reads and writes what the binary and the policies keep on a route: the stamp with
// its proposal, the state, the homes, the history and a pause. Each file starts with its format.
// A tenant can write any of them, so whatever is damaged is passed over.
package record

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/myorg/ingress-reconciler/selector/route"
)

// The state has a line for each group:
//
//	SELECTOR OPTIONS CLUSTER SERVICE - - [FIELD=VALUE ...]
//
// The first two are the hashes of route.GroupKey, and - stands for what is unknown. The fifth and sixth words are not read.
// The fields are failed=SERVICE/TIME/COUNT, hold=SERVICE/UNTIL and sent=SERVICE/GENERATION. The policies pass them on as they are.
var stateLine = form{hex, hex, wordBytes + ".-", nameBytes, timeBytes, nameBytes}

const fieldBytes = wordBytes + " =/:-"

// MaxRemembered bounds each list of Services in a line.
const MaxRemembered = 4

// Line is what the state has of one group.
type Line struct {
	Group route.GroupKey
	// Cluster is the tenant cluster of the group's selector, and Service the group's Service. Either may be empty.
	Cluster, Service string
	Failures         []Failure
	Holds            []Hold
	Sent             Sent
	// WayBack is a Service that format 3 would have gone back to. It is reported, and neither followed nor written.
	WayBack string

	// Text is the whole line as it is stored, and Fields the part after its sixth word.
	Text, Fields string
}

// Failure counts the rescues in which a Service was left for not answering.
type Failure struct {
	Service string
	Last    time.Time
	Count   int
}

// Hold tells runs without probes that a Service does not accept connections.
type Hold struct {
	Service string
	Until   time.Time
}

// Sent tells whether the move that came with a line was made. A route that still has this
// generation, and names this Service, was stamped while no policy was in force.
type Sent struct {
	From       string
	Generation int64
}

// State is the lines of a route's state.
type State []Line

// ParseState reads the annotation.
func ParseState(text string) (state State) {
	for text, words := range stateLine.lines(text) {
		if len(words) == 7 && !onlyOf(words[6], fieldBytes) {
			continue
		}
		line := Line{Group: route.GroupKey{Selector: words[0], Options: words[1]}, Cluster: fromDash(words[2]), Text: text}
		line.SetService(words[3])
		if len(words) == 7 {
			line.Fields = words[6]
		}
		for field := range strings.FieldsSeq(line.Fields) {
			line.setField(field)
		}
		state = append(state, line)
	}
	return state
}

// SetService takes the placeholder, and whatever can name no Service, for none.
func (l *Line) SetService(name string) {
	l.Service = ""
	if name != route.Placeholder && route.CouldNameService(name) {
		l.Service = name
	}
}

// setField passes over a field that is damaged, or from another release.
func (l *Line) setField(field string) {
	name, value, _ := strings.Cut(field, "=")
	parts := strings.Split(value, "/")
	switch {
	case !route.CouldNameService(parts[0]):
	case name == "failed" && len(parts) == 3:
		count, _ := strconv.Atoi(parts[2])
		l.SetFailure(Failure{parts[0], parseTime(parts[1]), count})
	case name == "hold" && len(parts) == 2:
		l.SetHold(Hold{parts[0], parseTime(parts[1])})
	case name == "sent" && len(parts) == 2:
		generation, _ := strconv.ParseInt(parts[1], 10, 64)
		l.Sent = Sent{parts[0], generation}
	case name == "back":
		l.WayBack = cmp.Or(l.WayBack, parts[0])
	}
}

// SetFailure replaces any other of that Service, and drops the earliest of a list that is full.
func (l *Line) SetFailure(failure Failure) {
	l.ForgetFailure(failure.Service)
	l.Failures = append(l.Failures[max(0, len(l.Failures)-MaxRemembered+1):], failure)
}

// ForgetFailure removes that of a Service.
func (l *Line) ForgetFailure(service string) {
	l.Failures = slices.DeleteFunc(slices.Clone(l.Failures), func(f Failure) bool { return f.Service == service })
}

// SetHold replaces any other on that Service, and drops the earliest of a list that is full.
func (l *Line) SetHold(hold Hold) {
	l.ForgetHold(hold.Service)
	l.Holds = append(l.Holds[max(0, len(l.Holds)-MaxRemembered+1):], hold)
}

// ForgetHold removes that on a Service.
func (l *Line) ForgetHold(service string) {
	l.Holds = slices.DeleteFunc(slices.Clone(l.Holds), func(h Hold) bool { return h.Service == service })
}

// Head returns the six words that every line starts with.
func (l Line) Head() string {
	return fmt.Sprintf("%s %s %s - -", l.Group, cmp.Or(l.Cluster, "-"), cmp.Or(l.Service, route.Placeholder))
}

func (l Line) String() string {
	words := []string{l.Head()}
	for _, f := range l.Failures {
		words = append(words, fmt.Sprintf("failed=%s/%s/%d", f.Service, FormatTime(f.Last), f.Count))
	}
	for _, hold := range l.Holds {
		words = append(words, fmt.Sprintf("hold=%s/%s", hold.Service, FormatTime(hold.Until)))
	}
	if l.Sent.From != "" {
		words = append(words, fmt.Sprintf("sent=%s/%d", l.Sent.From, l.Sent.Generation))
	}
	return strings.Join(words, " ")
}

// String keeps within the limit by leaving out the fields of the last lines. What remains of 256 lines always fits.
func (s State) String() string {
	lines := make([]string, len(s))
	size := 0
	for i, line := range s {
		lines[i] = line.String()
		size += len(lines[i]) + 1
	}
	for i := len(s) - 1; i >= 0 && size > route.MaxStateBytes; i-- {
		size -= len(lines[i]) - len(s[i].Head())
		lines[i] = s[i].Head()
	}
	return strings.Join(lines, "\n")
}

// Of returns the group's line, which is new if the state has none.
func (s State) Of(group route.GroupKey) Line {
	if i := slices.IndexFunc(s, func(line Line) bool { return line.Group == group }); i >= 0 {
		return s[i]
	}
	return Line{Group: group}
}

// ClusterOf returns the tenant cluster that is recorded for a selector, or "".
func (s State) ClusterOf(selector string) string {
	for _, line := range s {
		if line.Group.Selector == selector && line.Cluster != "" {
			return line.Cluster
		}
	}
	return ""
}

// ServicesOf names the Services of a selector's groups.
func (s State) ServicesOf(selector string) (names []string) {
	for _, line := range s {
		if line.Group.Selector == selector {
			names = append(names, line.Service)
		}
	}
	return names
}

// parseTime returns zero for a time that is damaged.
func parseTime(text string) time.Time {
	parsed, _ := time.Parse(time.RFC3339, text)
	return parsed
}

// FormatTime is how the record and all messages write a time.
func FormatTime(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func fromDash(word string) string {
	if word == "-" {
		return ""
	}
	return word
}
