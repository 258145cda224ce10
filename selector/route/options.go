package route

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
	matchEndpoints
	pin
)

var optionNames = [...]string{
	matchLabels:    "match-labels",
	matchName:      "match-name",
	strategy:       "strategy",
	onNoMatch:      "on-no-match",
	otherNamespace: "namespace",
	weights:        "weights",
	matchEndpoints: "match-endpoints",
	pin:            "match-pin",
}

// settings holds, for each option, the annotation that governs a slot, or the
// zero annotation.
type settings [len(optionNames)]annotation

// settings prefers a numbered annotation to a line, and that to the plain annotation.
func (r *Route) settings(slot *Slot) (s settings) {
	for opt, name := range optionNames {
		setByLines := option(opt) == matchLabels && len(r.parsedLines) > 0
		if !setByLines && !r.sets(option(opt)) {
			continue
		}
		a, found := r.annotation(name + "-" + slot.ID)
		if !found && option(opt) == matchLabels {
			a, found = r.lineFor(slot)
		}
		// A pin without a slot number applies only to the slots that have a selector.
		plainApplies := option(opt) != pin || s.hasSelector()
		if !found && plainApplies {
			a, _ = r.annotation(name)
		}
		s[opt] = a
	}
	return s
}

// sets reports whether the route has an annotation for the option, on any slot.
func (r *Route) sets(opt option) bool {
	i, _ := r.search(optionNames[opt])
	return i < len(r.annotations) && strings.HasPrefix(r.annotations[i].key, optionNames[opt])
}

func (s *settings) hasSelector() bool {
	return s[matchLabels].key != "" && trim(s[matchLabels].text) != "-"
}

func (s settings) sameText(other settings) bool {
	return slices.EqualFunc(s[:], other[:], annotation.sameText)
}

// Strategy says what to do with several candidates.
type Strategy string

// The strategies. With none, a slot keeps to its home.
const (
	First      Strategy = "first"
	Newest     Strategy = "newest"
	Oldest     Strategy = "oldest"
	Sticky     Strategy = "sticky"
	Unique     Strategy = "unique"
	RoundRobin Strategy = "round-robin"
	Weighted   Strategy = "weighted"
)

// Spreads reports whether the strategy chooses several Services.
func (s Strategy) Spreads() bool { return s == RoundRobin || s == Weighted }

// Options are the parsed values that govern one slot.
type Options struct {
	// Selector is nil for a slot that is left alone.
	Selector Selector
	// Name is a pattern with * as its only wildcard, or empty.
	Name string
	// Strategy is empty if none is set.
	Strategy Strategy
	Wait     bool
	// Namespace is empty unless the annotation is set.
	Namespace string
	// Ready is whether Services that can answer come first.
	Ready bool
	// Pin is the name of a Service that overrides the choice, or empty.
	Pin     string
	Weights []Weight

	settings     settings
	selectorText string
}

// SelectorText returns the selector as it was written, on one line.
func (o *Options) SelectorText() string { return o.selectorText }

// WeightsText returns the weights as they were written.
func (o *Options) WeightsText() string { return o.settings[weights].text }

// SelectorKey returns the key of the annotation that gives the selector, without "PREFIX/backend-".
func (o *Options) SelectorKey() string { return o.settings[matchLabels].key }

// HasPlainSelector reports whether the selector is the one for all slots.
func (o *Options) HasPlainSelector() bool { return o.SelectorKey() == optionNames[matchLabels] }

// Setting is an annotation that governs a slot.
type Setting struct {
	Annotation string `json:"annotation"`
	Value      string `json:"value"`
}

// Settings lists the annotations that govern a slot, whether they are valid or not.
func (r *Route) Settings(slot *Slot) []Setting {
	all := []Setting{}
	for _, a := range r.settings(slot) {
		if a.key != "" {
			all = append(all, Setting{r.Config.Key(a.key), a.text})
		}
	}
	return all
}

// options parses the settings of a slot of a route that has been validated.
func (s settings) options() *Options {
	options := &Options{Ready: true, settings: s, selectorText: OneLine(s[matchLabels].text)}
	for opt, a := range s {
		switch {
		case a.key == "":
		case option(opt) == matchLabels && trim(a.text) != "-":
			options.Selector = cutSelector(a.text)
		default:
			_ = options.set(option(opt), a.text)
		}
	}
	return options
}

var namePattern = regexp.MustCompile(`^[a-z0-9*-]+$`)

// set parses the value of one option. An error is worded to follow the quoted value.
func (o *Options) set(opt option, text string) (err error) {
	text = trim(text)
	switch opt {
	case matchLabels:
		if text != "-" {
			o.Selector, err = ParseSelector(text)
		}
	case matchName:
		o.Name = text
		if !namePattern.MatchString(text) {
			err = errors.New("is not a Service name: write lower-case letters, digits and -, with * as the only wildcard, as in web-*")
		}
	case strategy:
		o.Strategy = Strategy(strings.ToLower(text))
		if !slices.Contains([]Strategy{First, Newest, Oldest, Sticky, Unique, RoundRobin, Weighted}, o.Strategy) {
			err = errors.New("is not a strategy: write first, newest, oldest, sticky, unique, round-robin or weighted")
		}
	case onNoMatch:
		o.Wait = strings.EqualFold(text, "wait")
		if !o.Wait && !strings.EqualFold(text, "reject") {
			err = errors.New("is not a way to treat no match: write reject or wait")
		}
	case otherNamespace:
		o.Namespace = text
		if len(validation.IsDNS1123Label(text)) > 0 {
			err = errors.New("is not a namespace name: write at most 63 lower-case letters, digits and -, as in team-a")
		}
	case matchEndpoints:
		o.Ready = strings.EqualFold(text, "ready")
		if !o.Ready && !strings.EqualFold(text, "any") {
			err = errors.New("is not a way to treat endpoints: write any or ready")
		}
	case pin:
		o.Pin = text
		if len(validation.IsDNS1123Label(text)) > 0 || strings.HasPrefix(text, SolverPrefix) {
			err = errors.New("is not the name of a Service to pin: write at most 63 lower-case letters, digits and -, as in web-1")
		}
	case weights:
		o.Weights, err = parseWeights(text)
	}
	return err
}
