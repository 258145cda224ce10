package term

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPrintableEscapesOnlyWhatATerminalWouldActOnOrHide(t *testing.T) {
	assert.Equal(t, `it's "é" \x1b[2J\n\u202e`, Printable("it's \"é\" \x1b[2J\n\u202e"))
}

func TestJSONEscapesControlsAndLeavesHTMLAlone(t *testing.T) {
	var out strings.Builder
	require.NoError(t, WriteJSON(&out, []string{"<é>\x1b\u009b\u202e"}))
	assert.Equal(t, "[\n  \"<é>\\u001b\\u009b\\u202e\"\n]\n", out.String())
}
