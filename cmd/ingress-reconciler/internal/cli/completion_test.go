package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCompletionOffersTheChoicesOfAFlag(t *testing.T) {
	for shell, want := range map[string]string{
		"bash": "--output|-o) words='table json wide' ;;",
		"zsh":  "'*--output=[format of the report]:value:(table json wide)'",
		"fish": "-n '__fish_seen_subcommand_from status' -l output -s o -x -a 'table json wide' -d 'format of the report'",
	} {
		code, stdout, _ := invoke(t, nil, "", "completion", shell)
		assert.Equal(t, exitDone, code)
		assert.Contains(t, stdout, want)
		assert.NotContains(t, stdout, "context's", "a quote would end the description")
	}
}
