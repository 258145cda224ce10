package selector

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// weight is one entry of the weights annotation.
type weight struct {
	term
	value int32
}

// The largest weight, times scale, is the Gateway API's limit.
var weightValue = regexp.MustCompile(`^(1000|[0-9]{1,3})$`)

const scale = 1000

var errWeights = errors.New("is not a list of weights: write up to 16 entries such as track=stable:90, track=canary:10, " +
	"each with one term and a number from 0 to 1000")

func parseWeights(text string) (entries []weight, err error) {
	for entry := range splitTerms(text) {
		condition, number, _ := strings.Cut(entry, ":")
		parsed := cutTerm(trim(condition))
		if parsed.invalid() || !weightValue.MatchString(trim(number)) {
			return nil, errWeights
		}
		value, _ := strconv.ParseInt(trim(number), 10, 32)
		entries = append(entries, weight{parsed, int32(value)})
	}
	if len(entries) == 0 || len(entries) > maxBackends {
		return nil, errWeights
	}
	return entries, nil
}

// entryOf returns the position of the first entry that the Service satisfies, or -1.
func (o *Options) entryOf(service *Service) int {
	return slices.IndexFunc(o.weights, func(w weight) bool { return w.holds(service) })
}

// shares divides each entry's weight among its Services. Where that would leave
// a remainder all are scaled up first, so that the proportions hold.
func (o *Options) shares(services []*Service) []int32 {
	counts := make([]int32, len(o.weights))
	for _, service := range services {
		counts[o.entryOf(service)]++
	}
	factor := int32(1)
	for entry, count := range counts {
		if count > 0 && o.weights[entry].value%count != 0 {
			factor = scale
		}
	}
	shares := make([]int32, len(services))
	for i, service := range services {
		entry := o.entryOf(service)
		shares[i] = o.weights[entry].value * factor / counts[entry]
	}
	return shares
}
