package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/myorg/ingress-reconciler/cmd/ingress-reconciler/internal/term"
)

const (
	binaryName = "ingress-reconciler"
	// pluginName is the file name under which kubectl runs it as "kubectl ingress-reconciler".
	pluginName = "kubectl-ingress_reconciler"
	// pipedHelpWidth is where the flags' descriptions are wrapped if there is no terminal.
	pipedHelpWidth = 110
)

// program is what the user types to start the binary.
func program() string {
	if strings.HasPrefix(filepath.Base(os.Args[0]), pluginName) {
		return "kubectl " + binaryName
	}
	return binaryName
}

func helpCommand() command {
	return command{
		name:        "help",
		usage:       "[COMMAND]",
		summary:     "Show the help of a command.",
		examples:    "\n  ingress-reconciler help status",
		maxOperands: 1,
		run:         runHelp,
	}
}

func runHelp(_ context.Context, c console, operands []string) error {
	if len(operands) == 0 {
		runCommand().printHelp(c.out)
		return nil
	}
	cmd, found := findCommand(operands[0])
	if !found {
		return usageError{fmt.Errorf("there is no command %q", operands[0])}
	}
	cmd.printHelp(c.out)
	return nil
}

func (c command) printHelp(w io.Writer) {
	screen := term.NewScreen(w)
	screen.Text(c.summary)
	fmt.Fprintf(screen, "\nUsage:\n  %s %s\n", c.path(), c.usage)
	if strings.Contains(c.usage, "ROUTE") {
		fmt.Fprintln(screen)
		screen.Text("ROUTE is " + routeForms + ".")
	}
	fmt.Fprintf(screen, "\nExamples:%s\n", strings.ReplaceAll(c.examples, " "+binaryName, " "+program()))
	if c.name == "" {
		var rows [][]string
		for _, sub := range subcommands() {
			rows = append(rows, []string{"  " + sub.name, sub.summary})
		}
		fmt.Fprint(screen, "\nCommands:\n")
		screen.Table(rows, term.Uncolored)
	}
	for _, g := range c.groups {
		fmt.Fprintf(screen, "\n%s:\n%s", g.title, g.FlagUsagesWrapped(cmp.Or(screen.Width(), pipedHelpWidth)))
	}
	if len(c.groups) > 0 {
		fmt.Fprintln(screen)
		screen.Text(fmt.Sprintf("Every flag can also be set as %s<FLAG>, such as %s.", envPrefix, envName(prefixFlag)))
	}
	if c.hasFlag("pushgateway-url") {
		screen.Text(fmt.Sprintf("%s and %s can hold the secrets themselves.", passwordVariable, tokenVariable))
	}
	_ = screen.Flush() // Help that nobody reads to the end is no failure.
}
