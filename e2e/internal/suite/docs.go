//go:build e2e

package suite

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```(?:\n\n```text\n(.*?)```)?")
	age        = regexp.MustCompile(`\b\d+s\b`)
)

// WalkThrough runs each sh block of a page as written. A text block straight after
// one must appear in its output, apart from spacing and ages.
func WalkThrough(t *testing.T, dir, page string) {
	blocks := shellBlock.FindAllStringSubmatch(page, -1)
	require.NotEmpty(t, blocks)
	plain := func(text string) string { return age.ReplaceAllString(strings.Join(strings.Fields(text), " "), "AGE") }
	for _, block := range blocks {
		// A reader takes more than a second for a step, so a later step's Service is newer.
		require.NoError(t, Cluster().NextSecond(t.Context()))
		assert.Contains(t, plain(Paste(t, dir, block[1])), plain(block[2]), block[1])
	}
}
