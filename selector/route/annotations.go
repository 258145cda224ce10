package route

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
	a := annotation{key: Intern(key), text: text, size: len(text)}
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

func (c Config) ownAnnotations(all map[string]string) []annotation {
	var own []annotation
	prefix := c.Key("")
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

// Intern returns the one copy of text that many objects have in common.
func Intern(text string) string { return unique.Make(text).Value() }

// OneLine turns each run of white space into one space. Text that needs no change is
// returned itself, so that no copy is kept.
func OneLine(text string) string {
	if line := strings.Join(strings.Fields(text), " "); line != text {
		return line
	}
	return text
}

// OwnKeys lists the keys of the annotations by which users ask for a selection.
func (r *Route) OwnKeys() (keys []string) {
	for _, a := range r.annotations {
		if Claims(a.key) {
			keys = append(keys, r.Config.Key(a.key))
		}
	}
	return keys
}

// PinKeys lists those of them that are pins: all, or the one for a slot.
func (r *Route) PinKeys(slotID string) []string {
	return slices.DeleteFunc(r.OwnKeys(), func(key string) bool {
		isForOtherSlot := slotID != "" && key != r.Config.PinKey(slotID)
		return isForOtherSlot || !strings.HasPrefix(key, r.Config.PinKey(""))
	})
}

// Claims reports whether a key is ours, given what follows "PREFIX/backend-". Validation
// refuses an unknown one that begins with "match". Any other unknown one is someone else's.
func Claims(name string) bool {
	_, _, known := annotation{key: name}.split()
	return known || strings.HasPrefix(name, "match")
}

// AnnotationNames lists what can follow "PREFIX/backend-", before any slot's suffix.
func AnnotationNames() []string { return append(optionNames[:], byPath, byRule) }
