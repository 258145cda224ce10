package cli

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/myorg/ingress-reconciler/cmd/ingress-reconciler/internal/term"
)

const (
	envPrefix = "INGRESS_RECONCILER_"
	// pipedHelpWidth is where the flags' descriptions are wrapped if there is no terminal.
	pipedHelpWidth = 110
)

// command adds to cobra flags that are grouped by topic, and that the environment can set.
type command struct {
	use, summary, examples string
	groups                 []flagGroup
	// offline leaves the flags of the cluster out of the help.
	offline bool
	takes   arity
	// run's error decides the exit code: see exit.
	run func(ctx context.Context, c console, operands []string) error
}

// arity bounds the number of arguments that are not flags.
type arity struct{ least, most int }

var (
	oneOperand  = arity{1, 1}
	anyOperands = arity{0, math.MaxInt}
)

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

func (c command) build(process console) *cobra.Command {
	cmd := &cobra.Command{
		Use:     c.use,
		Short:   c.summary,
		Example: strings.ReplaceAll(c.examples, " "+binaryName, " "+program()),
		Args: func(cmd *cobra.Command, operands []string) error {
			return c.complete(cmd, operands, process.getenv)
		},
		RunE:              func(cmd *cobra.Command, operands []string) error { return c.run(cmd.Context(), process, operands) },
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	for _, g := range c.groups {
		cmd.Flags().AddFlagSet(g.FlagSet)
	}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		// The type of a oneOf flag lists its words, as in table|json.
		if words := strings.Split(flag.Value.Type(), "|"); len(words) > 1 {
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
		}
	})
	cobrasHelp := cmd.HelpFunc()
	cmd.SetHelpFunc(func(asked *cobra.Command, args []string) {
		if asked == cmd {
			c.printHelp(cmd)
		} else {
			cobrasHelp(asked, args)
		}
	})
	return cmd
}

// withoutVariable are the flags whose variable, such as INGRESS_RECONCILER_VERSION, a script may have set for its own use.
var withoutVariable = []string{"version", "help", "cluster", "user", "server", "token"}

// complete reads the environment for the flags that were not given, and counts the operands.
func (c command) complete(cmd *cobra.Command, operands []string, getenv func(string) string) (err error) {
	flags := cmd.Flags()
	flags.VisitAll(func(flag *pflag.Flag) {
		value := getenv(envName(flag.Name))
		if err != nil || value == "" || flag.Changed || slices.Contains(withoutVariable, flag.Name) {
			return
		}
		if wrong := flags.Set(flag.Name, value); wrong != nil {
			err = fmt.Errorf("%s: %w", envName(flag.Name), wrong)
		}
	})
	// --httproutes is short for a value of --gateway-routes, so the install's kinds must not replace it either.
	if flags.Changed(httpRoutesFlag) {
		flags.Lookup(gatewayRoutesFlag).Changed = true
	}
	switch {
	case err != nil:
		return usageError{err}
	case len(operands) > c.takes.most:
		return usageError{fmt.Errorf("unexpected argument %q", operands[c.takes.most])}
	case len(operands) < c.takes.least:
		return usageError{fmt.Errorf("usage: %s", cmd.UseLine())}
	default:
		return nil
	}
}

func envName(flag string) string {
	return envPrefix + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

func (c command) printHelp(cmd *cobra.Command) {
	screen := term.NewScreen(cmd.OutOrStdout())
	screen.Text(c.summary)
	fmt.Fprintf(screen, "\nUsage:\n  %s\n", cmd.UseLine())
	if strings.Contains(c.use, "ROUTE") {
		screen.Text("ROUTE is " + routeForms + ".")
	}
	if cmd.HasExample() {
		fmt.Fprintf(screen, "\nExamples:%s\n", cmd.Example)
	}
	groups := c.groups
	if !cmd.HasParent() {
		var rows [][]string
		for _, sub := range cmd.Commands() {
			rows = append(rows, []string{"  " + sub.Name(), sub.Short})
		}
		fmt.Fprint(screen, "\nCommands:\n")
		screen.Table(rows, term.Uncolored)
	}
	if !c.offline {
		groups = append(groups, flagGroup{"Cluster", cmd.Root().PersistentFlags()})
	}
	for _, g := range groups {
		fmt.Fprintf(screen, "\n%s:\n%s", g.title, g.FlagUsagesWrapped(cmp.Or(screen.Width(), pipedHelpWidth)))
	}
	fmt.Fprintln(screen)
	screen.Text(fmt.Sprintf("Most flags can also be set as %s<FLAG>, such as %s.", envPrefix, envName(prefixFlag)))
	if cmd.Flag("pushgateway-url") != nil {
		screen.Text(fmt.Sprintf("%s and %s can hold the secrets themselves.", passwordVariable, tokenVariable))
	}
	_ = screen.Flush() // Help that nobody reads to the end is no failure.
}
