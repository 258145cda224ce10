package route

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The annotations that give selectors by lines of KEY: SELECTOR.
const (
	byPath = "match-by-path"
	byRule = "match-by-rule"
)

const maxLinesBytes = 8192

// line is one entry of such an annotation.
type line struct {
	key, selector string
	// hasColon is false for a line that is all key.
	hasColon bool
}

// lines parses the route's match-by-path or match-by-rule annotation. One that is too
// large has no lines.
func (r *Route) lines() (lines []line) {
	a, found := r.annotation(r.Kind.vocabulary().lines)
	if !found || a.size > maxLinesBytes {
		return nil
	}
	for text := range strings.SplitSeq(a.text, "\n") {
		text = strings.TrimSpace(text)
		colon := strings.LastIndex(text, ":")
		switch {
		case colon >= 0:
			key := strings.TrimSpace(text[:colon])
			selector := strings.TrimSpace(text[colon+1:])
			lines = append(lines, line{key: key, selector: selector, hasColon: true})
		case text != "":
			lines = append(lines, line{key: text})
		}
	}
	return lines
}

// lineKeys returns the keys by which a line can name a slot, the closest first.
func (r *Route) lineKeys(slot *Slot) []string {
	host, path, isPath := strings.Cut(slot.where, " ")
	switch {
	case r.Kind == Ingress && isPath:
		return []string{host + path, path}
	case r.Kind == Ingress:
		return []string{slot.ID}
	case slot.variant != "":
		return []string{slot.variant}
	default:
		return nil
	}
}

// lineFor returns the selector that a line gives the slot, as if it were an annotation.
func (r *Route) lineFor(slot *Slot) (annotation, bool) {
	if len(r.parsedLines) > MaxSelectors || len(r.parsedLines) == 0 {
		return annotation{}, false
	}
	for _, key := range r.lineKeys(slot) {
		if i := slices.IndexFunc(r.parsedLines, func(l line) bool { return l.hasColon && l.key == key }); i >= 0 {
			return annotation{key: r.Kind.vocabulary().lines, text: r.parsedLines[i].selector}, true
		}
	}
	return annotation{}, false
}

// folded matches the key that results when YAML's > joins several lines into one.
var folded = regexp.MustCompile(`:.*\S\s+\S`)

// validateLines returns the first fault of the annotation with the given key.
func (r *Route) validateLines(key string) error {
	words := r.Kind.vocabulary()
	if key != words.lines {
		return fmt.Errorf("it does not apply to this kind: use backend-%s", words.lines)
	}
	if len(r.parsedLines) == 0 {
		return fmt.Errorf("it has no line: write lines of %s", words.lineForm)
	}
	for i, l := range r.parsedLines {
		if err := r.validateLine(l, r.parsedLines[:i]); err != nil {
			return fmt.Errorf(`the line "%s" %w`, OneLine(l.key), err)
		}
	}
	return nil
}

func (r *Route) validateLine(l line, earlier []line) error {
	words := r.Kind.vocabulary()
	namesSlot := slices.ContainsFunc(r.Slots, func(s Slot) bool {
		return s.Fixed == "" && slices.Contains(r.lineKeys(&s), l.key)
	})
	switch {
	case !l.hasColon:
		return fmt.Errorf("has no colon: write %s", words.lineForm)
	case !namesSlot && folded.MatchString(l.key):
		return errors.New("holds several entries: write each on a line of its own, after | and not >")
	case !namesSlot && !r.partial:
		return fmt.Errorf("names no %s with a Service backend: write %s, exactly as the spec has it", words.slot, words.lineForm)
	case slices.ContainsFunc(earlier, func(other line) bool { return other.key == l.key }):
		return errors.New("stands twice: remove one")
	case len(l.selector) > maxValueBytes:
		return fmt.Errorf("has a selector of %d bytes, and the limit is %d: shorten it", len(l.selector), maxValueBytes)
	}
	if err := new(Options).set(matchLabels, l.selector); err != nil {
		return fmt.Errorf(`has the value "%s", which %w`, OneLine(l.selector), err)
	}
	return nil
}

// OwnLineKey returns the shortest key that names the slot and no other, or "".
func (r *Route) OwnLineKey(slot *Slot) string {
	for _, key := range slices.Backward(r.lineKeys(slot)) {
		shared := slices.ContainsFunc(r.Slots, func(other Slot) bool {
			return other.ID != slot.ID && slices.Contains(r.lineKeys(&other), key)
		})
		writable := key != "" && !strings.ContainsFunc(key, func(c rune) bool { return c <= ' ' || c > '~' })
		if writable && !shared {
			return key
		}
	}
	return ""
}

// LinesKey is the key of the annotation that gives the route's selectors by lines.
func (r *Route) LinesKey() string { return r.Config.Key(r.Kind.vocabulary().lines) }
