// Package cli is the command line. Each command has a file with its flags, one call, and the printing.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/klog/v2"
)

const (
	exitDone = iota
	exitFailed
	exitUsage
	exitStrict
)

// version is set by the linker in release builds.
var version string

// console is the process's streams and environment.
type console struct {
	in       io.Reader
	out, err io.Writer
	getenv   func(string) string
}

// command is the binary itself or one of its subcommands.
type command struct {
	name, usage, summary, examples string
	groups                         []flagGroup
	// These bound the number of arguments that are not flags.
	minOperands, maxOperands int
	// run returns the exit code. An error is printed on one line.
	run func(ctx context.Context, c console, operands []string) (int, error)
}

func subcommands() []command {
	return []command{
		statusCommand(), explainCommand(), pinCommand(), unpinCommand(), doctorCommand(), checkCommand(), adoptCommand(),
		policyCommand(), versionCommand(), completionCommand(), helpCommand(),
	}
}

func findCommand(name string) (command, bool) {
	all := subcommands()
	if i := slices.IndexFunc(all, func(c command) bool { return c.name == name }); i >= 0 {
		return all[i], true
	}
	return runCommand(), false
}

// Main runs the command line of the process, and returns its exit code.
func Main(stamped string) int {
	version = stamped
	return execute(context.Background(), console{os.Stdin, os.Stdout, os.Stderr, os.Getenv}, os.Args[1:])
}

func execute(ctx context.Context, c console, args []string) int {
	cmd, args := chooseCommand(args)
	// client-go logs errors that it also returns.
	klog.SetSlogLogger(slog.New(slog.DiscardHandler))
	code := exitUsage
	operands, err := cmd.parse(args, c.getenv)
	if errors.Is(err, pflag.ErrHelp) {
		fmt.Fprint(c.out, cmd.help(c.out))
		return exitDone
	}
	if err == nil {
		code, err = cmd.run(ctx, c, operands)
	}
	if err != nil {
		hint := ""
		if code == exitUsage {
			hint = fmt.Sprintf(" (see %s --help)", cmd.path())
		}
		fmt.Fprintf(c.err, "error: %s%s\n", printable(strings.ReplaceAll(err.Error(), "\n", "; ")), hint)
	}
	return code
}

// chooseCommand takes the command's name out of the arguments. Flags may come before
// it. A command that reaches no cluster drops the cluster flags among those, so that
// an alias with --context works for every command.
func chooseCommand(args []string) (command, []string) {
	root, clusterOnly := runCommand(), new(clusterFlags).group()
	known := root.flagSet()
	var flags, clusterless []string
	for rest := args; len(rest) > 0; {
		if !strings.HasPrefix(rest[0], "-") {
			cmd, found := findCommand(rest[0])
			switch {
			case !found:
				return root, args
			case cmd.flagSet().Lookup("kubeconfig") == nil:
				return cmd, append(clusterless, rest[1:]...)
			default:
				return cmd, append(flags, rest[1:]...)
			}
		}
		name, _, hasValue := strings.Cut(strings.TrimLeft(rest[0], "-"), "=")
		flag, length := known.Lookup(name), 1
		if len(name) == 1 {
			flag = known.ShorthandLookup(name)
		}
		if flag != nil && flag.NoOptDefVal == "" && !hasValue {
			length = min(2, len(rest))
		}
		if flags = append(flags, rest[:length]...); clusterOnly.Lookup(name) == nil {
			clusterless = append(clusterless, rest[:length]...)
		}
		rest = rest[length:]
	}
	return root, args
}
