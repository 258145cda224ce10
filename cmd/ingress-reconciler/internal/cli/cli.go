// Package cli is the command line. Each command has a file of its name, with its
// flags, one call into the packages that do the work, and the printing. The settings
// that all commands share are in settings.go.
package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
)

const (
	binaryName = "ingress-reconciler"
	// kubectl runs the binary as a plugin under the first file name, and asks for completions under the second.
	pluginName    = "kubectl-ingress_reconciler"
	completerName = "kubectl_complete-ingress_reconciler"
)

// Main runs the command line of the process, and returns its exit code. The version
// is empty unless the linker has set one.
func Main(version string) int {
	if info, known := debug.ReadBuildInfo(); known && version == "" {
		version = info.Main.Version
	}
	args := os.Args[1:]
	if calledAs(completerName) {
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	return execute(context.Background(), console{in: os.Stdin, out: os.Stdout, err: os.Stderr, getenv: os.Getenv, version: version}, args)
}

func calledAs(name string) bool { return strings.HasPrefix(filepath.Base(os.Args[0]), name) }

// program is what the user types to start the binary.
func program() string {
	if calledAs(pluginName) {
		return "kubectl " + binaryName
	}
	return binaryName
}

func execute(ctx context.Context, c console, args []string) int {
	// client-go logs errors that it also returns.
	klog.SetSlogLogger(slog.New(slog.DiscardHandler))
	root := newRoot(c, &runFlags{})
	// For nil, cobra would read the arguments of the process.
	root.SetArgs(append([]string{}, args...))
	cmd, err := root.ExecuteContextC(ctx)
	return exit(c, cmd, err)
}

// newRoot returns the binary's own command, which makes a run, with the others below it.
func newRoot(c console, run *runFlags) *cobra.Command {
	c.cluster = &run.cluster
	root := run.command().build(c)
	c.cluster.define(root.PersistentFlags())
	root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: program()}
	root.SilenceErrors = true
	root.SilenceUsage = true
	root.SetOut(c.out)
	root.SetErr(c.err)
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return usageError{err} })
	for _, cmd := range subcommands() {
		root.AddCommand(cmd.build(c))
	}
	// cobra would answer an unknown word after these two with the exit code 0.
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	help, _, _ := root.Find([]string{"help"})
	help.PreRunE = func(_ *cobra.Command, words []string) error {
		if _, unknown, _ := root.Find(words); len(unknown) > 0 {
			return usageError{fmt.Errorf("there is no command %q", unknown[0])}
		}
		return nil
	}
	completion, _, _ := root.Find([]string{"completion"})
	completion.Args = cobra.ArbitraryArgs
	completion.RunE = func(*cobra.Command, []string) error {
		return usageError{errors.New("name a shell: bash, zsh, fish or powershell")}
	}
	return root
}

func subcommands() []command {
	return []command{
		statusCommand(), explainCommand(), historyCommand(), waitCommand(),
		drainCommand(), undrainCommand(), pinCommand(), unpinCommand(), undoCommand(), pauseCommand(), resumeCommand(),
		doctorCommand(), checkCommand(), adoptCommand(), policyCommand(), versionCommand(),
	}
}

func versionCommand() command {
	return command{use: "version", summary: "Print the version.", offline: true, run: printVersion}
}

func printVersion(_ context.Context, c console, _ []string) error {
	_, err := fmt.Fprintln(c.out, binaryName, c.version)
	return err
}
