// Package cli is the command line. Each command has a file of its name, with its
// flags, one call into the packages that do the work, and the printing. The settings
// that all commands share are in settings.go.
package cli

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/klog/v2"
)

// Main runs the command line of the process, and returns its exit code. The version
// is empty unless the linker has set one.
func Main(version string) int {
	c := console{in: os.Stdin, out: os.Stdout, err: os.Stderr, getenv: os.Getenv, version: versionOrModule(version)}
	return execute(context.Background(), c, os.Args[1:])
}

func execute(ctx context.Context, c console, args []string) int {
	// client-go logs errors that it also returns.
	klog.SetSlogLogger(slog.New(slog.DiscardHandler))
	cmd, args := chooseCommand(args)
	operands, err := cmd.parse(args, c.getenv)
	switch {
	case errors.Is(err, pflag.ErrHelp):
		cmd.printHelp(c.out)
		return exitDone
	case err != nil:
		return exit(c, cmd, usageError{err})
	default:
		return exit(c, cmd, cmd.run(ctx, c, operands))
	}
}

// subcommands are listed in the order of the help.
func subcommands() []command {
	return []command{
		statusCommand(),
		explainCommand(),
		historyCommand(),
		drainCommand(),
		undrainCommand(),
		undoCommand(),
		pinCommand(),
		unpinCommand(),
		pauseCommand(),
		resumeCommand(),
		waitCommand(),
		doctorCommand(),
		checkCommand(),
		adoptCommand(),
		policyCommand(),
		versionCommand(),
		completionCommand(),
		helpCommand(),
	}
}

func findCommand(name string) (command, bool) {
	for _, cmd := range subcommands() {
		if cmd.name == name {
			return cmd, true
		}
	}
	return command{}, false
}

// chooseCommand takes the command's name out of the arguments. Flags may come before
// it. A command that reaches no cluster drops the cluster flags among those, so that
// an alias with --context works for every command.
func chooseCommand(args []string) (command, []string) {
	root := runCommand()
	known := root.flagSet()
	clusterGroup := new(clusterFlags).group()

	var leading, leadingWithoutCluster []string
	rest := args
	for len(rest) > 0 && strings.HasPrefix(rest[0], "-") {
		name, length := firstFlag(known, rest)
		leading = append(leading, rest[:length]...)
		if clusterGroup.Lookup(name) == nil {
			leadingWithoutCluster = append(leadingWithoutCluster, rest[:length]...)
		}
		rest = rest[length:]
	}
	if len(rest) == 0 {
		return root, args
	}
	cmd, found := findCommand(rest[0])
	if !found {
		return root, args
	}
	if !cmd.hasFlag("kubeconfig") {
		leading = leadingWithoutCluster
	}
	return cmd, slices.Concat(leading, rest[1:])
}

// firstFlag returns the name of the flag that the arguments start with, and how many
// of them it takes up: two if its value is an argument of its own.
func firstFlag(known *pflag.FlagSet, args []string) (name string, length int) {
	name, _, hasValue := strings.Cut(strings.TrimLeft(args[0], "-"), "=")
	flag := known.Lookup(name)
	if len(name) == 1 {
		flag = known.ShorthandLookup(name)
	}
	if flag != nil && needsValue(flag) && !hasValue {
		return name, min(2, len(args))
	}
	return name, 1
}
