package route

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

// Weight is one entry of the weights annotation.
type Weight struct {
	Term
	Value int32
}

var weightValue = regexp.MustCompile(`^(1000|[0-9]{1,3})$`)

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
