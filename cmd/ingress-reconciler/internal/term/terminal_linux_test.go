package term

import (
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestScreenTakesTheWidthOfItsTerminal(t *testing.T) {
	controller, terminal, err := pty.Open()
	require.NoError(t, err)
	defer controller.Close()
	defer terminal.Close()
	for columns, want := range map[uint16]int{0: 80, 10: 40, 132: 132} {
		require.NoError(t, pty.Setsize(terminal, &pty.Winsize{Cols: columns}))
		assert.Equal(t, want, NewScreen(terminal).Width())
	}
}
