package route

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWeightsAreUpToSixteenTermsWithNumbersUpToAThousand(t *testing.T) {
	entries, err := parseWeights(strings.Repeat("a:1000,", 16))
	require.NoError(t, err)
	assert.Len(t, entries, 16)
	for _, text := range []string{"", "a", "a:", ":1", "a:-1", "a:1.5", "a:1001", "a b:1", strings.Repeat("a:1,", 17)} {
		_, err := parseWeights(text)
		assert.ErrorIs(t, err, errWeights, text)
	}
}
