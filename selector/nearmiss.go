package selector

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// NearMiss is an annotation that is ignored, but looks as if it was meant for us.
type NearMiss struct {
	Key, Meant string
	// Prefix is set if the key is right but for having this other prefix.
	Prefix string
}

func (n NearMiss) String() string {
	if n.Prefix != "" {
		return fmt.Sprintf("%s has another prefix than %s, and is ignored", n.Key, n.Meant)
	}
	return fmt.Sprintf("%s looks like a misspelling of %s, and is ignored", n.Key, n.Meant)
}

var anySlotSuffix = regexp.MustCompile(`-(default|(path|rule)-[0-9]+)$`)

// NearMisses returns those among an object's annotations, sorted by key.
func (r Resolver) NearMisses(annotations map[string]string) (misses []NearMiss) {
	own := r.fullKey("")
	for key := range annotations {
		rest, ours := strings.CutPrefix(key, own)
		if _, _, known := (annotation{key: rest}).split(); ours && (known || strings.HasPrefix(rest, "match")) {
			continue
		}
		prefix, name := "", key
		if before, after, found := strings.Cut(key, "/"); found {
			prefix, name = before, after
		}
		plain := strings.NewReplacer("_", "-", ".", "-").Replace(strings.ToLower(name))
		suffix := anySlotSuffix.FindString(plain)
		// Other programs have keys such as backend-weights and backend-name too.
		if meant := closestOption(strings.TrimSuffix(plain, suffix)); meant != "" && (prefix == r.Prefix || strings.HasPrefix(plain, "backend-match")) {
			miss := NearMiss{Key: key, Meant: r.fullKey(meant + suffix)}
			if name == "backend-"+meant+suffix {
				miss.Prefix = prefix
			}
			misses = append(misses, miss)
		}
	}
	slices.SortFunc(misses, func(a, b NearMiss) int { return cmp.Compare(a.Key, b.Key) })
	return misses
}

// closestOption returns the option whose key the name is within two edits of, or
// lacks one of three or more words of.
func closestOption(name string) (closest string) {
	fewest, words := 3, strings.Split(name, "-")
	for _, option := range append(optionNames[:], byPath, byRule) {
		key := "backend-" + option
		if max(len(name)-len(key), len(key)-len(name)) < fewest {
			if edits := levenshtein.ComputeDistance(name, key); edits < fewest {
				closest, fewest = option, edits
			}
		}
		if all := strings.Split(key, "-"); closest == "" && len(words) > 1 && len(words) == len(all)-1 && strings.HasSuffix(key, "-"+words[len(words)-1]) &&
			!slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(all, word) }) {
			closest = option
		}
	}
	return closest
}

// Prefixes returns, sorted, those under which an object's annotations hold a selector.
func Prefixes(annotations map[string]string) (prefixes []string) {
	for key := range annotations {
		prefix, name, _ := strings.Cut(key, "/")
		if name, ok := strings.CutPrefix(name, "backend-"); ok && (strings.HasPrefix(name, optionNames[matchLabels]) || name == byPath || name == byRule) {
			prefixes = append(prefixes, prefix)
		}
	}
	slices.Sort(prefixes)
	return slices.Compact(prefixes)
}
