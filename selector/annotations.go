package selector

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unique"
)

// annotation is one PREFIX/backend-* annotation. Its key leaves out "PREFIX/backend-".
type annotation struct {
	key, text string
	// size is the length of the whole value. If that is over the limit, text is an excerpt.
	size int
}

func newAnnotation(key, text string) annotation {
	a := annotation{key: shared(key), text: text, size: len(text)}
	if a.size > a.maxSize() {
		// The digest keeps values that differ from comparing as equal.
		a.text = fmt.Sprintf("%.60s... (SHA-256 %x)", text, sha256.Sum256([]byte(text)))
	}
	return a
}

func (a annotation) holdsLines() bool { return a.key == byPath || a.key == byRule }

func (a annotation) maxSize() int {
	if a.holdsLines() {
		return maxLinesBytes
	}
	return maxValueBytes
}

// sameText ignores which key a value came from, so that renumbering a slot
// together with its annotations changes nothing.
func (a annotation) sameText(other annotation) bool {
	return a.text == other.text && (a.key == "") == (other.key == "")
}

func (r Resolver) fullKey(key string) string { return r.Prefix + "/backend-" + key }

func (r Resolver) ownAnnotations(all map[string]string) []annotation {
	var own []annotation
	prefix := r.fullKey("")
	for key, text := range all {
		if key, ok := strings.CutPrefix(key, prefix); ok {
			own = append(own, newAnnotation(key, text))
		}
	}
	return own
}

// search returns where a key is, or would be, among the route's sorted annotations.
func (r *Route) search(key string) (int, bool) {
	return slices.BinarySearchFunc(r.annotations, key, func(a annotation, key string) int { return strings.Compare(a.key, key) })
}

func (r *Route) annotation(key string) (annotation, bool) {
	i, found := r.search(key)
	if !found {
		return annotation{}, false
	}
	return r.annotations[i], true
}

var slotSuffix = regexp.MustCompile(`^-(default|(path|rule)-(0|[1-9][0-9]*))$`)

// split returns the option that the annotation sets, and the ID of the slot
// that it is limited to, if any.
func (a annotation) split() (opt option, slotID string, known bool) {
	for opt, name := range optionNames {
		suffix, ok := strings.CutPrefix(a.key, name)
		if !ok {
			continue
		}
		if suffix == "" || slotSuffix.MatchString(suffix) {
			return option(opt), strings.TrimPrefix(suffix, "-"), true
		}
	}
	return 0, "", false
}

// shared returns the one copy of text that many objects have in common.
func shared(text string) string { return unique.Make(text).Value() }

// oneLine turns each run of white space into one space. Text that needs no change is
// returned itself, so that no copy is kept.
func oneLine(text string) string {
	if line := strings.Join(strings.Fields(text), " "); line != text {
		return line
	}
	return text
}
