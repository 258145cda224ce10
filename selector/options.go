package selector

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

type option int

const (
	matchLabels option = iota
	matchName
	strategy
	onNoMatch
	otherNamespace
	weights
)

var optionNames = [...]string{
	matchLabels:    "match-labels",
	matchName:      "match-name",
	strategy:       "strategy",
	onNoMatch:      "on-no-match",
	otherNamespace: "namespace",
	weights:        "weights",
}

// settings holds, for each option, the annotation that governs a slot, or the
// zero annotation.
type settings [len(optionNames)]annotation

func (r *Route) settings(slot *Slot) settings {
	var s settings
	for opt, name := range optionNames {
		a, found := r.annotation(name + "-" + slot.ID)
		if !found {
			a, _ = r.annotation(name)
		}
		s[opt] = a
	}
	return s
}

// sets reports whether the route has an annotation for the option, on any slot.
func (r *Route) sets(opt option) bool {
	return slices.ContainsFunc(r.annotations, func(a annotation) bool { return strings.HasPrefix(a.key, optionNames[opt]) })
}

// sameText ignores which key a value came from, so that renumbering a slot
// together with its annotations changes nothing.
func (s settings) sameText(other settings) bool {
	for opt := range s {
		if s[opt].text != other[opt].text || (s[opt].key == "") != (other[opt].key == "") {
			return false
		}
	}
	return true
}

// Strategy says what to do with several candidates.
type Strategy string

const (
	first      Strategy = "first"
	newest     Strategy = "newest"
	oldest     Strategy = "oldest"
	sticky     Strategy = "sticky"
	onlyOne    Strategy = "unique"
	roundRobin Strategy = "round-robin"
	weighted   Strategy = "weighted"
)

// Options are the parsed values that govern one slot.
type Options struct {
	// Selector is nil for a slot that is left alone.
	Selector Selector
	// Name is a pattern with * as its only wildcard, or empty.
	Name string
	// Strategy is empty if none is set, which chooses as first does.
	Strategy Strategy
	Wait     bool
	// Namespace is empty unless the annotation is set.
	Namespace string

	weights  []weight
	settings settings
}

// SelectorText returns the selector as it was written, on one line.
func (o *Options) SelectorText() string { return oneLine(o.settings[matchLabels].text) }

// options parses the settings of a slot of a route that has been validated.
func (s settings) options() Options {
	options := Options{settings: s}
	for opt, a := range s {
		if a.key != "" {
			_ = options.set(option(opt), a.text)
		}
	}
	return options
}

var namePattern = regexp.MustCompile(`^[a-z0-9*-]+$`)

// set returns errors that read on from the quoted value.
func (o *Options) set(opt option, text string) (err error) {
	text = trim(text)
	switch opt {
	case matchLabels:
		if text != "-" {
			o.Selector, err = parseSelector(text)
		}
	case matchName:
		o.Name = text
		if !namePattern.MatchString(text) {
			err = errors.New("is not a Service name: write lower-case letters, digits and -, with * as the only wildcard, as in web-*")
		}
	case strategy:
		o.Strategy = Strategy(strings.ToLower(text))
		if !slices.Contains([]Strategy{first, newest, oldest, sticky, onlyOne, roundRobin, weighted}, o.Strategy) {
			err = errors.New("is not a strategy: write first, newest, oldest, sticky, unique, round-robin or weighted")
		}
	case onNoMatch:
		o.Wait = strings.EqualFold(text, "wait")
		if !o.Wait && !strings.EqualFold(text, "reject") {
			err = errors.New("is not a way to treat no match: write reject or wait")
		}
	case otherNamespace:
		if o.Namespace = text; len(validation.IsDNS1123Label(text)) > 0 {
			err = errors.New("is not a namespace name: write at most 63 lower-case letters, digits and -, as in team-a")
		}
	case weights:
		o.weights, err = parseWeights(text)
	}
	return err
}
