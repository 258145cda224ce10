package term

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestProgressStaysBelowTheLogAndIsErased(t *testing.T) {
	var screen strings.Builder
	progress := &ProgressLine{terminal: &screen}
	progress.Update(1, 4)
	fmt.Fprintln(progress, "log")
	progress.Update(4, 4)
	fmt.Fprintln(progress, "end")
	assert.Equal(t, "|Repairing: 1 of 4 (25%)|log\nRepairing: 1 of 4 (25%)|end\n", strings.ReplaceAll(screen.String(), eraseLine, "|"))
}

func TestProgressShowsOnlyAfterASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var screen strings.Builder
		progress := NewProgressLine(&screen)
		progress.Update(1, 4)
		progress.Erase()
		assert.Empty(t, screen.String())

		<-time.After(time.Second + time.Millisecond)
		progress.Update(2, 4)
		assert.Equal(t, eraseLine+"Repairing: 2 of 4 (50%)", screen.String())
	})
}
