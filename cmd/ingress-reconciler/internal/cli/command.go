package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/pflag"
)

const envPrefix = "INGRESS_RECONCILER_"

// command is one of the subcommands or, with no name, the binary itself.
type command struct {
	name, usage, summary, examples string
	groups                         []flagGroup
	// These bound the number of arguments that are not flags.
	minOperands, maxOperands int
	// run's error decides the exit code: see exit.
	run func(ctx context.Context, c console, operands []string) error
}

// flagGroup is one topic in the help.
type flagGroup struct {
	title string
	*pflag.FlagSet
}

func group(title string, define func(*pflag.FlagSet)) flagGroup {
	set := pflag.NewFlagSet(title, pflag.ContinueOnError)
	set.SortFlags = false
	define(set)
	return flagGroup{title, set}
}

// path is what the user types to start the command.
func (c command) path() string { return strings.TrimSpace(program() + " " + c.name) }

// flagSet holds the flags of all groups. They are shared, so a group sees which were given.
func (c command) flagSet() *pflag.FlagSet {
	flags := pflag.NewFlagSet(c.path(), pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	for _, g := range c.groups {
		flags.AddFlagSet(g.FlagSet)
	}
	return flags
}

func (c command) hasFlag(name string) bool { return c.flagSet().Lookup(name) != nil }

// parse reads the flags, then the environment for those that were not given.
func (c command) parse(args []string, getenv func(string) string) (operands []string, err error) {
	flags := c.flagSet()
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	if err := setFromEnvironment(flags, getenv); err != nil {
		return nil, err
	}
	foldHTTPRoutes(flags)
	switch {
	case flags.NArg() > c.maxOperands:
		return nil, fmt.Errorf("unexpected argument %q", flags.Arg(c.maxOperands))
	case flags.NArg() < c.minOperands:
		return nil, fmt.Errorf("usage: %s %s", c.path(), c.usage)
	default:
		return flags.Args(), nil
	}
}

func setFromEnvironment(flags *pflag.FlagSet, getenv func(string) string) error {
	for _, flag := range listFlags(flags) {
		// Scripts often keep a version number in INGRESS_RECONCILER_VERSION.
		if flag.Changed || flag.Name == "version" {
			continue
		}
		value := getenv(envName(flag.Name))
		if value == "" {
			continue
		}
		if err := flags.Set(flag.Name, value); err != nil {
			return fmt.Errorf("%s: %w", envName(flag.Name), err)
		}
	}
	return nil
}

func envName(flag string) string {
	return envPrefix + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

func listFlags(set *pflag.FlagSet) []*pflag.Flag {
	var flags []*pflag.Flag
	set.VisitAll(func(flag *pflag.Flag) { flags = append(flags, flag) })
	return flags
}

// needsValue is false for a flag that can stand alone, such as --strict or --dry-run.
func needsValue(flag *pflag.Flag) bool { return flag.NoOptDefVal == "" }
