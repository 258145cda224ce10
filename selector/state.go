package selector

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The state has a line for each group of slots that have the same selector and options:
//
//	SELECTOR OPTIONS CLUSTER SERVICE CREATED LIKENESS [FIELD=VALUE ...]
//
// The first two are hashes, and - stands for what is unknown. The policies read and write
// only the first six. docs/record.md describes the fields.
var stateLine = regexp.MustCompile(`^[0-9a-f]{10} [0-9a-f]{6} [\w.-]+ [a-z0-9-]+ [0-9TZ:-]+ [0-9a-z-]+( [\w =/:-]*)?$`)

const (
	maxStateLines = 512
	// maxRemembered bounds each list of Services in a line.
	maxRemembered = 4
)

// groupKey identifies a line. The tenant cluster belongs to the selector alone.
type groupKey struct{ selector, options string }

func (k groupKey) String() string { return k.selector + " " + k.options }

// groupKey is stored in routes, so it must never change.
func (d *SlotDecision) groupKey() groupKey {
	port := d.Slot.Port.String()
	if d.Slot.Port.Name != "" {
		port = ":" + port
	}
	selector := strings.Join(strings.Fields(d.Options.settings[matchLabels].text), "")
	return groupKey{
		selector: shortHash(d.From+"|"+selector, 10),
		options:  shortHash(port+"|"+d.Options.Name+"|"+string(d.Options.Strategy), 6),
	}
}

// memory is one line of the state.
type memory struct {
	key     groupKey
	cluster string
	inUse   identity
	// back lists the Services that were left for a look-alike or a pin, the earliest first.
	back []identity
	// left names the Services that were left in planned moves.
	left     []string
	failures []failure
	holds    []probeHold
	// pinned holds, by slot, the Service that a pin has put the slot on in place of inUse.
	pinned map[string]string
	// covered holds, by slot, the pin that stands in front of the slot's bridge.
	covered map[string]string
	// own holds the Service of each canary slot, by the slot's place.
	own map[string]identity
	// seen is how many slots the binary has seen in the group, or 0 if that has never mattered.
	seen int
	sent sentMove
}

// failure counts the rescues in which a Service lost the slot.
type failure struct {
	service string
	last    time.Time
	count   int
}

// probeHold tells runs without probes that a Service does not accept connections.
type probeHold struct {
	service string
	until   time.Time
}

// sentMove tells whether the move that came with the line was made. A route that still has
// this generation and this Service was stamped while no policy was in force.
type sentMove struct {
	from       string
	generation int64
}

// state is the parsed lines of Record.State.
type state []memory

// stateLines passes over the lines that are damaged.
func stateLines(text string) (lines []string) {
	read := 0
	for line := range strings.SplitSeq(text, "\n") {
		if read == maxStateLines {
			break
		}
		read++
		if stateLine.MatchString(line) {
			lines = append(lines, line)
		}
	}
	return lines
}

func parseState(text string) (parsed state) {
	for _, line := range stateLines(text) {
		words := strings.Fields(line)
		m := memory{key: groupKey{words[0], words[1]}, cluster: fromDash(words[2]), inUse: parseIdentity(words[3:6])}
		for _, field := range words[6:] {
			m.setField(field)
		}
		parsed = append(parsed, m)
	}
	return parsed
}

// setField passes over a field that is damaged, or from a later release.
func (m *memory) setField(field string) {
	name, value, _ := strings.Cut(field, "=")
	parts := strings.Split(value, "/")
	if !couldNameService(parts[0]) {
		return
	}
	switch {
	case name == "back" && len(parts) == 3:
		m.back = appendBounded(m.back, parseIdentity(parts))
	case name == "left" && len(parts) == 1:
		m.left = appendBounded(m.left, parts[0])
	case name == "failed" && len(parts) == 3:
		count, _ := strconv.Atoi(parts[2])
		m.failures = appendBounded(m.failures, failure{parts[0], parseTime(parts[1]), count})
	case name == "hold" && len(parts) == 2:
		m.holds = appendBounded(m.holds, probeHold{parts[0], parseTime(parts[1])})
	case name == "pinned" && len(parts) == 2:
		m.setPinned(parts[1], parts[0])
	case name == "covered" && len(parts) == 2:
		m.covered = withEntry(m.covered, parts[1], parts[0])
	case name == "own" && len(parts) == 4:
		m.own = withEntry(m.own, parts[3], parseIdentity(parts))
	case name == "slots" && len(parts) == 1:
		m.seen, _ = strconv.Atoi(value)
	case name == "sent" && len(parts) == 2:
		generation, _ := strconv.ParseInt(parts[1], 10, 64)
		m.sent = sentMove{parts[0], generation}
	}
}

func (m *memory) setPinned(slotID, service string) { m.pinned = withEntry(m.pinned, slotID, service) }

// withEntry makes the map if it is nil.
func withEntry[V comparable](entries map[string]V, key string, value V) map[string]V {
	if entries == nil {
		entries = map[string]V{}
	}
	entries[key] = value
	return entries
}

// appendBounded drops the earliest of a list that is full.
func appendBounded[T comparable](list []T, item T) []T {
	list = append(slices.Clip(list), item)
	return list[max(0, len(list)-maxRemembered):]
}

func parseIdentity(parts []string) identity {
	parsed := identity{name: parts[0], created: parseTime(parts[1])}
	if !parsed.created.IsZero() && len(parts[2]) == 13 {
		parsed.likeness = parts[2]
	}
	return parsed
}

func (i identity) join(separator string) string {
	if i.likeness == "" {
		return strings.Join([]string{i.name, "-", "-"}, separator)
	}
	return strings.Join([]string{i.name, formatTime(i.created), i.likeness}, separator)
}

// parseTime returns zero for a time that is damaged.
func parseTime(text string) time.Time {
	parsed, _ := time.Parse(time.RFC3339, text)
	return parsed
}

func formatTime(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func fromDash(word string) string {
	if word == "-" {
		return ""
	}
	return word
}

func (m memory) String() string {
	words := []string{m.key.String(), cmp.Or(m.cluster, "-"), m.inUse.join(" ")}
	for _, back := range m.back {
		words = append(words, "back="+back.join("/"))
	}
	for _, name := range m.left {
		words = append(words, "left="+name)
	}
	for _, f := range m.failures {
		words = append(words, fmt.Sprintf("failed=%s/%s/%d", f.service, formatTime(f.last), f.count))
	}
	for _, hold := range m.holds {
		words = append(words, fmt.Sprintf("hold=%s/%s", hold.service, formatTime(hold.until)))
	}
	for _, slotID := range slices.Sorted(maps.Keys(m.pinned)) {
		words = append(words, fmt.Sprintf("pinned=%s/%s", m.pinned[slotID], slotID))
	}
	for _, slotID := range slices.Sorted(maps.Keys(m.covered)) {
		words = append(words, fmt.Sprintf("covered=%s/%s", m.covered[slotID], slotID))
	}
	for _, place := range slices.Sorted(maps.Keys(m.own)) {
		words = append(words, fmt.Sprintf("own=%s/%s", m.own[place].join("/"), place))
	}
	if m.seen > 0 {
		words = append(words, fmt.Sprintf("slots=%d", m.seen))
	}
	if m.sent.from != "" {
		words = append(words, fmt.Sprintf("sent=%s/%d", m.sent.from, m.sent.generation))
	}
	return strings.Join(words, " ")
}

// String keeps within maxStateBytes by leaving out the lists of the last lines. What
// remains of 256 lines always fits.
func (s state) String() string {
	lines := make([]string, len(s))
	size := 0
	for i, m := range s {
		lines[i] = m.String()
		size += len(lines[i]) + 1
	}
	for i := len(s) - 1; i >= 0 && size > maxStateBytes; i-- {
		short := memory{key: s[i].key, cluster: s[i].cluster, inUse: s[i].inUse}.String()
		size -= len(lines[i]) - len(short)
		lines[i] = short
	}
	return strings.Join(lines, "\n")
}

// of returns the group's line, which is new if the state has none.
func (s state) of(key groupKey) memory {
	for _, m := range s {
		if m.key == key {
			return m
		}
	}
	return memory{key: key}
}

// clusterOf returns the tenant cluster that is recorded for a selector, or "".
func (s state) clusterOf(selector string) string {
	for _, m := range s {
		if m.key.selector == selector && m.cluster != "" {
			return m.cluster
		}
	}
	return ""
}

// servicesOf names the Services that are recorded as in use under a selector.
func (s state) servicesOf(selector string) (names []string) {
	for _, m := range s {
		if m.key.selector == selector {
			names = append(names, m.inUse.name)
		}
	}
	return names
}

// rescuedTo returns a line of the selector that is on the Service and has a way back, or an empty one.
func (s state) rescuedTo(selector, service string) memory {
	for _, m := range s {
		if m.key.selector == selector && m.inUse.name == service && len(m.back) > 0 {
			return m
		}
	}
	return memory{}
}
