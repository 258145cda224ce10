package route

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Weight is one entry of the weights annotation.
type Weight struct {
	Term
	Value int32
}

// The largest weight, times scale, is the Gateway API's limit.
var weightValue = regexp.MustCompile(`^(1000|[0-9]{1,3})$`)

const scale = 1000

var errWeights = errors.New("is not a list of weights: write up to 16 entries such as track=stable:90, track=canary:10, " +
	"each with one term and a number from 0 to 1000")

func parseWeights(text string) (entries []Weight, err error) {
	for entry := range splitTerms(text) {
		condition, number, _ := strings.Cut(entry, ":")
		parsed := cutTerm(trim(condition))
		if parsed.invalid() || !weightValue.MatchString(trim(number)) {
			return nil, errWeights
		}
		value, _ := strconv.ParseInt(trim(number), 10, 32)
		entries = append(entries, Weight{parsed, int32(value)})
	}
	if len(entries) == 0 || len(entries) > MaxBackends {
		return nil, errWeights
	}
	return entries, nil
}

// EntryOf returns the position of the first entry of the weights that the labels satisfy, or -1.
// Under any other strategy than weighted, all Services are of one entry.
func (o *Options) EntryOf(labels Labels) int {
	if o.Strategy != Weighted {
		return 0
	}
	return slices.IndexFunc(o.Weights, func(w Weight) bool { return w.Holds(labels) })
}

// Shares takes the entry of each Service, and divides each entry's weight among its Services.
// Where that would leave a remainder all are scaled up first, so that the proportions hold.
func (o *Options) Shares(entries []int) []int32 {
	counts := make([]int32, len(o.Weights))
	for _, entry := range entries {
		counts[entry]++
	}
	factor := int32(1)
	for entry, count := range counts {
		if count > 0 && o.Weights[entry].Value%count != 0 {
			factor = scale
		}
	}
	shares := make([]int32, len(entries))
	for i, entry := range entries {
		shares[i] = o.Weights[entry].Value * factor / counts[entry]
	}
	return shares
}
