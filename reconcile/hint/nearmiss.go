// Package hint finds what was meant to be selected and is not: misspelt annotations, another
// prefix, and placeholders that nothing replaces.
package hint

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/myorg/ingress-reconciler/selector/route"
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

// NearMisses returns the near misses among an object's annotations, sorted by key.
func NearMisses(c route.Config, annotations map[string]string) (misses []NearMiss) {
	for key := range annotations {
		if miss, found := nearMiss(c, key); found {
			misses = append(misses, miss)
		}
	}
	slices.SortFunc(misses, func(a, b NearMiss) int { return cmp.Compare(a.Key, b.Key) })
	return misses
}

// FirstMiss describes the first of the misses, or is empty.
func FirstMiss(misses []NearMiss) string {
	if len(misses) == 0 {
		return ""
	}
	return misses[0].String()
}

func nearMiss(c route.Config, key string) (NearMiss, bool) {
	if rest, ours := strings.CutPrefix(key, c.Key("")); ours && route.Claims(rest) {
		return NearMiss{}, false
	}
	prefix, name, hasPrefix := strings.Cut(key, "/")
	if !hasPrefix {
		prefix = ""
		name = key
	}
	plain := strings.NewReplacer("_", "-", ".", "-").Replace(strings.ToLower(name))
	suffix := anySlotSuffix.FindString(plain)
	meant := closestOption(strings.TrimSuffix(plain, suffix))
	// Other programs have keys such as backend-weights and backend-name too.
	meantForUs := prefix == c.Prefix || strings.HasPrefix(plain, "backend-match")
	if meant == "" || !meantForUs {
		return NearMiss{}, false
	}
	miss := NearMiss{Key: key, Meant: c.Key(meant + suffix)}
	if name == "backend-"+meant+suffix {
		miss.Prefix = prefix
	}
	return miss, true
}

// closestOption returns the option whose key is at most two edits from the name, or is
// the name with one more word. It returns "" if there is none.
func closestOption(name string) (closest string) {
	fewest := 3
	words := strings.Split(name, "-")
	for _, option := range route.AnnotationNames() {
		key := "backend-" + option
		if max(len(name)-len(key), len(key)-len(name)) < fewest {
			if edits := levenshtein.ComputeDistance(name, key); edits < fewest {
				closest = option
				fewest = edits
			}
		}
		if closest == "" && lacksOneWord(words, key) {
			closest = option
		}
	}
	return closest
}

// lacksOneWord reports whether the words are those of a key of three or more words, with
// one left out that is not the last.
func lacksOneWord(words []string, key string) bool {
	all := strings.Split(key, "-")
	if len(words) < 2 || len(words) != len(all)-1 {
		return false
	}
	endsAlike := words[len(words)-1] == all[len(all)-1]
	hasOtherWord := slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(all, word) })
	return endsAlike && !hasOtherWord
}

// Prefixes returns, sorted, the prefixes under which an object's annotations hold a selector.
func Prefixes(annotations map[string]string) (prefixes []string) {
	for key := range annotations {
		prefix, name, _ := strings.Cut(key, "/")
		name, isBackendKey := strings.CutPrefix(name, "backend-")
		holdsSelector := strings.HasPrefix(name, "match-labels") || name == "match-by-path" || name == "match-by-rule"
		if isBackendKey && holdsSelector {
			prefixes = append(prefixes, prefix)
		}
	}
	slices.Sort(prefixes)
	return slices.Compact(prefixes)
}
