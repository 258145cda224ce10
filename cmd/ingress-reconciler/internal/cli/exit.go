package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/myorg/ingress-reconciler/cmd/ingress-reconciler/internal/term"
)

// Exit codes.
const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2
	exitStrict = 3
)

// A command returns one of these when its output has already said what is wrong.
var (
	errFailed = errors.New("failed")
	errStrict = errors.New("something needs attention")
)

// usageError is a mistake on the command line.
type usageError struct{ error }

func strictIf(needsAttention bool) error {
	if needsAttention {
		return errStrict
	}
	return nil
}

// exit prints a command's error on one line, and returns the exit code for it.
func exit(c console, cmd *cobra.Command, err error) int {
	switch {
	case err == nil:
		return exitDone
	case errors.Is(err, errStrict):
		return exitStrict
	case errors.Is(err, errFailed):
		return exitFailed
	}
	message := term.Printable(strings.ReplaceAll(err.Error(), "\n", "; "))
	if errors.As(err, new(usageError)) {
		fmt.Fprintf(c.err, "error: %s (see %s --help)\n", message, cmd.CommandPath())
		return exitUsage
	}
	fmt.Fprintf(c.err, "error: %s\n", message)
	return exitFailed
}
