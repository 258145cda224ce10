package record

import (
	"iter"
	"strings"
)

const maxLines = 512

// The bytes that a word can have.
const (
	letters   = "abcdefghijklmnopqrstuvwxyz"
	digits    = "0123456789"
	hex       = digits + "abcdef"
	nameBytes = letters + digits + "-"
	timeBytes = digits + "TZ:-"
	wordBytes = letters + digits + "_ABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// form has the bytes of each word of a line that starts with a group's two hashes. The policies check
// the same with regular expressions, which here would take a quarter of a decision's time.
type form []string

// lines returns those of the first maxLines that have the form, each with its words. Any rest of a line is one more word.
func (f form) lines(text string) iter.Seq2[string, []string] {
	return func(yield func(string, []string) bool) {
		read := 0
		for line := range strings.SplitSeq(text, "\n") {
			read++
			words := strings.SplitN(line, " ", len(f)+1)
			if read > maxLines || (f.fits(words) && !yield(line, words)) {
				return
			}
		}
	}
}

func (f form) fits(words []string) bool {
	if len(words) < len(f) || len(words[0]) != 10 || len(words[1]) != 6 {
		return false
	}
	for i, allowed := range f {
		if words[i] == "" || !onlyOf(words[i], allowed) {
			return false
		}
	}
	return true
}

func onlyOf(text, allowed string) bool { return strings.TrimLeft(text, allowed) == "" }
