package selector

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

// Selector is a parsed label selector, all of whose terms must hold.
type Selector []term

// term holds when the label is present and, if there are values, has one of
// them. Negation turns that round.
type term struct {
	text    string
	key     string
	values  []string
	negated bool
}

func (t term) holds(service *Service) bool {
	value, present := service.label(t.key)
	return (present && (t.values == nil || slices.Contains(t.values, value))) != t.negated
}

// isEquality reports whether the term asks for one value, as a=b and a in (b) do.
func (t term) isEquality() bool { return !t.negated && len(t.values) == 1 }

// firstFailing returns the first term that the Service does not satisfy, or nil.
func (s Selector) firstFailing(service *Service) *term {
	for i := range s {
		if !s[i].holds(service) {
			return &s[i]
		}
	}
	return nil
}

// blanks are the only characters that count as white space, as in Kubernetes.
const blanks = " \t\r\n"

func trim(text string) string { return strings.Trim(text, blanks) }

// parseSelector accepts what labels.Parse does, with these differences: empty
// terms are dropped, and a blank selector, an empty set, < and > are errors.
// It exists because labels.Parse would take most of the time of a large run.
func parseSelector(text string) (Selector, error) {
	selector := make(Selector, 0, strings.Count(text, ",")+1)
	for _, part := range splitTerms(text) {
		parsed, ok := parseTerm(part)
		if !ok {
			return nil, misspelling(text)
		}
		selector = append(selector, parsed)
	}
	if len(selector) == 0 {
		return nil, errors.New("is blank, which never means every Service: write a selector such as app=web, or - to leave the backend as written")
	}
	return selector, nil
}

// splitTerms cuts at the commas outside parentheses and drops empty terms.
func splitTerms(text string) []string {
	var terms []string
	start, inSet := 0, false
	for i := 0; i <= len(text); i++ {
		switch {
		case i == len(text), text[i] == ',' && !inSet:
			if part := trim(text[start:i]); part != "" {
				terms = append(terms, part)
			}
			start = i + 1
		case text[i] == '(', text[i] == ')':
			inSet = text[i] == '('
		}
	}
	return terms
}

func parseTerm(text string) (term, bool) {
	if key, negated := strings.CutPrefix(text, "!"); negated {
		key = trim(key)
		return term{text: text, key: key, negated: true}, validKey(key)
	}
	end := strings.IndexAny(text, blanks+"=!(")
	if end < 0 {
		return term{text: text, key: text}, validKey(text)
	}
	t := term{text: text, key: text[:end]}
	rest := trim(text[end:])
	for _, operator := range [...]string{"==", "=", "!=", "in", "notin"} {
		operand, found := strings.CutPrefix(rest, operator)
		if !found {
			continue
		}
		t.negated = operator == "!=" || operator == "notin"
		if strings.HasSuffix(operator, "=") {
			t.values = []string{trim(operand)}
		} else {
			t.values = parseSet(trim(operand))
		}
		break
	}
	invalid := func(value string) bool { return value != "" && !validName(value) }
	return t, t.values != nil && validKey(t.key) && !slices.ContainsFunc(t.values, invalid)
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
		alphanumeric := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
		if !alphanumeric && (i == 0 || i == len(text)-1 || strings.IndexByte(punctuation, c) < 0) {
			return false
		}
	}
	return text != ""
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
		return errors.New("is not a label selector: write terms such as app=web, tier!=db, track in (a, b), key or !key, with commas between them and at most 63 letters, digits and -_. in a value")
	}
}
