package route

import (
	"errors"
	"iter"
	"regexp"
	"slices"
	"strings"
)

// Label is one label of a Service.
type Label struct {
	Key, Value string
}

// Labels are sorted by key. A slice takes a third of the memory of a map.
type Labels []Label

// Get returns the value of a label.
func (l Labels) Get(key string) (value string, found bool) {
	i, found := slices.BinarySearchFunc(l, key, func(label Label, key string) int { return strings.Compare(label.Key, key) })
	if !found {
		return "", false
	}
	return l[i].Value, true
}

// Selector is a parsed label selector, all of whose terms must hold.
type Selector []Term

// Term holds when the label is present and, if there are values, has one of
// them. Negation turns that round.
type Term struct {
	Text    string
	Key     string
	Values  []string
	Negated bool
	// Lists is whether the values are written as a set, after in.
	Lists bool
}

// Holds reports whether the labels satisfy the term.
func (t Term) Holds(labels Labels) bool {
	value, present := labels.Get(t.Key)
	hasValue := present && (t.Values == nil || slices.Contains(t.Values, value))
	return hasValue != t.Negated
}

// Matches reports whether the labels satisfy every term.
func (s Selector) Matches(labels Labels) bool { return s.FirstFailing(labels) == nil }

// IsEquality reports whether the term asks for one value, as a=b and a in (b) do.
func (t Term) IsEquality() bool { return !t.Negated && len(t.Values) == 1 }

// FirstFailing returns the first term that the labels do not satisfy, or nil.
func (s Selector) FirstFailing(labels Labels) *Term {
	for i := range s {
		if !s[i].Holds(labels) {
			return &s[i]
		}
	}
	return nil
}

// blanks are the only characters that count as white space, as in Kubernetes.
const blanks = " \t\r\n"

func trim(text string) string {
	// Most text has nothing to trim, and strings.Trim takes long to find that out.
	if text != "" && text[0] > ' ' && text[len(text)-1] > ' ' {
		return text
	}
	return strings.Trim(text, blanks)
}

// ParseSelector accepts what labels.Parse does, with these differences: empty
// terms are dropped, and a blank selector, an empty set, < and > are errors.
// It exists because labels.Parse, even behind a cache of terms, adds a sixth to the CPU time of a pass.
func ParseSelector(text string) (Selector, error) {
	selector := cutSelector(text)
	if slices.ContainsFunc(selector, Term.invalid) {
		return nil, misspelling(text)
	}
	if len(selector) == 0 {
		return nil, errors.New("is blank, which never means every Service: " +
			"write a selector such as app=web, or - to leave the backend as written")
	}
	return selector, nil
}

// cutSelector is ParseSelector for text that is known to be valid.
func cutSelector(text string) Selector {
	selector := make(Selector, 0, strings.Count(text, ",")+1)
	for part := range splitTerms(text) {
		selector = append(selector, cutTerm(part))
	}
	return selector
}

// splitTerms cuts at the commas outside parentheses and drops empty terms.
func splitTerms(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start := 0
		inSet := false
		for i := 0; i <= len(text); i++ {
			switch {
			case i == len(text), text[i] == ',' && !inSet:
				if part := trim(text[start:i]); part != "" && !yield(part) {
					return
				}
				start = i + 1
			case text[i] == '(', text[i] == ')':
				inSet = text[i] == '('
			}
		}
	}
}

// cutTerm gives a term without a known operator no key, which makes it invalid.
func cutTerm(text string) Term {
	if key, negated := strings.CutPrefix(text, "!"); negated {
		return Term{Text: text, Key: trim(key), Negated: true}
	}
	end := strings.IndexAny(text, blanks+"=!(")
	if end < 0 {
		return Term{Text: text, Key: text}
	}
	t := Term{Text: text}
	rest := trim(text[end:])
	for _, operator := range [...]string{"==", "=", "!=", "in", "notin"} {
		operand, found := strings.CutPrefix(rest, operator)
		if !found {
			continue
		}
		t.Negated = operator == "!=" || operator == "notin"
		t.Lists = operator == "in"
		if strings.HasSuffix(operator, "=") {
			t.Values = []string{trim(operand)}
		} else {
			t.Values = parseSet(trim(operand))
		}
		break
	}
	if t.Values != nil {
		t.Key = text[:end]
	}
	return t
}

func (t Term) invalid() bool {
	return !validKey(t.Key) || slices.ContainsFunc(t.Values, func(value string) bool { return value != "" && !validName(value) })
}

// parseSet returns nil for anything but a parenthesised list that is not blank.
func parseSet(text string) []string {
	inner, opened := strings.CutPrefix(text, "(")
	inner, closed := strings.CutSuffix(inner, ")")
	if !opened || !closed || trim(inner) == "" {
		return nil
	}
	values := strings.Split(inner, ",")
	for i := range values {
		values[i] = trim(values[i])
	}
	return values
}

func validKey(key string) bool {
	domain, name, qualified := strings.Cut(key, "/")
	if !qualified {
		return validName(key)
	}
	for part := range strings.SplitSeq(domain, ".") {
		if !isWord(part, "-") || part != strings.ToLower(part) {
			return false
		}
	}
	return len(domain) <= 253 && validName(name)
}

func validName(name string) bool { return len(name) <= 63 && isWord(name, "-_.") }

// isWord reports whether text is ASCII letters and digits, with the given
// punctuation allowed between them.
func isWord(text, punctuation string) bool {
	for i := range len(text) {
		c := text[i]
		if isAlphanumeric(c) {
			continue
		}
		atEdge := i == 0 || i == len(text)-1
		if atEdge || strings.IndexByte(punctuation, c) < 0 {
			return false
		}
	}
	return text != ""
}

func isAlphanumeric(c byte) bool {
	return ('a' <= c && c <= 'z') || ('A' <= c && c <= 'Z') || ('0' <= c && c <= '9')
}

var emptySet = regexp.MustCompile(`\(\s*\)`)

// misspelling guesses what the author of an invalid selector meant.
func misspelling(text string) error {
	switch {
	case strings.Contains(text, ":"):
		return errors.New("is not a label selector: write app=web,tier=api and not app: web or JSON")
	case strings.ContainsAny(text, "<>"):
		return errors.New("compares with < or >, which is not supported: list the values, as in version in (2, 3)")
	case emptySet.MatchString(text):
		return errors.New("has an empty set: list at least one value, as in track in (stable)")
	default:
		return errors.New("is not a label selector: write terms such as app=web, tier!=db, track in (a, b), key or !key, " +
			"with commas between them and at most 63 letters, digits and -_. in a value")
	}
}
