package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCompletionOffersCommandsFlagsAndTheirChoices(t *testing.T) {
	for words, want := range map[string]string{
		"--context|prod|sta": "status\t",
		"status|--prob":      "--problems\t",
		"status|--as-g":      "--as-group\t",
		"status|-o|":         "table\njson\nwide\n",
	} {
		code, stdout, _ := invoke(t, nil, "", strings.Split("__complete|"+words, "|")...)
		assert.Equal(t, exitDone, code)
		assert.True(t, strings.HasPrefix(stdout, want), stdout)
	}
}
