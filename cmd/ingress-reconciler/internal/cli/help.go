package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
)

const (
	binaryName = "ingress-reconciler"
	// pluginName is the file name under which kubectl runs it as "kubectl ingress-reconciler".
	pluginName = "kubectl-ingress_reconciler"
)

// program is what the user types to start the binary.
func program() string {
	if strings.HasPrefix(filepath.Base(os.Args[0]), pluginName) {
		return "kubectl " + binaryName
	}
	return binaryName
}

func (c command) path() string { return strings.TrimSpace(program() + " " + c.name) }

// help fits the terminal that it is for.
func (c command) help(target io.Writer) string {
	var text strings.Builder
	s := newScreen(&text)
	s.width = terminalWidth(target)
	s.text(c.summary)
	fmt.Fprintf(s, "\nUsage:\n  %s %s\n\nExamples:%s\n", c.path(), c.usage, strings.ReplaceAll(c.examples, " "+binaryName, " "+program()))
	if c.name == "" {
		var rows [][]string
		for _, sub := range subcommands() {
			rows = append(rows, []string{"  " + sub.name, sub.summary})
		}
		fmt.Fprint(s, "\nCommands:\n")
		s.table(rows, -1)
	}
	for _, g := range c.groups {
		fmt.Fprintf(s, "\n%s:\n%s", g.title, g.FlagUsagesWrapped(cmp.Or(s.width, 110)))
	}
	if len(c.groups) > 0 {
		fmt.Fprintln(s)
		s.text(fmt.Sprintf("Every flag can also be set as %s<FLAG>, such as %s.", envPrefix, envName("annotation-prefix")))
	}
	if c.flagSet().Lookup("pushgateway-url") != nil {
		s.text(fmt.Sprintf("%s and %s can hold the secrets themselves.", envName("pushgateway-password"), envName("pushgateway-token")))
	}
	_ = s.Flush() // A strings.Builder takes every write.
	return text.String()
}

func helpCommand() command {
	return command{
		name: "help", usage: "[COMMAND]", summary: "Show the help of a command.", examples: "\n  ingress-reconciler help status", maxOperands: 1,
		run: func(_ context.Context, c console, operands []string) (int, error) {
			cmd, found := findCommand(append(operands, "")[0])
			if !found && len(operands) > 0 {
				return exitUsage, fmt.Errorf("there is no command %q", operands[0])
			}
			fmt.Fprint(c.out, cmd.help(c.out))
			return exitDone, nil
		},
	}
}

func versionCommand() command {
	return command{name: "version", summary: "Print the version.", examples: "\n  ingress-reconciler version", run: printVersion}
}

func printVersion(_ context.Context, c console, _ []string) (int, error) {
	fmt.Fprintln(c.out, binaryName, buildVersion())
	return exitDone, nil
}

// buildVersion falls back on the module version, which `go install` records.
func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
