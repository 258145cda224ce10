package term

import (
	"fmt"
	"os"
	"slices"
)

// ANSI codes.
const (
	red    = 31
	green  = 32
	yellow = 33
)

// wordsByColor lists the slot states, outcomes, severities and check statuses that have a colour.
var wordsByColor = map[int][]string{
	red:    {"dead", "unready", "invalid", "failed", "refused", "not-mutated", "unresolved", "error"},
	yellow: {"stale", "deferred", "waiting", "held", "pinned", "overlap", "warning", "unknown"},
	green:  {"current", "repaired", "ok", "admitted"},
}

func wantsColor() bool { return os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" }

// paint gives a word its colour, if it has one and the screen shows colours.
func (s *Screen) paint(word string) string {
	if !s.IsTerminal() || !wantsColor() {
		return word
	}
	for color, words := range wordsByColor {
		if slices.Contains(words, word) {
			return fmt.Sprintf("\x1b[%dm%s\x1b[0m", color, word)
		}
	}
	return word
}
