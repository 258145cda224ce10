package cli

import (
	"context"
	_ "embed"
	"fmt"
	"strings"
	"text/template"

	"github.com/spf13/pflag"
)

// completionScripts defines a template for each shell.
//
//go:embed completion.tmpl
var completionScripts string

// completable is a command as the scripts need it. The binary itself has no name.
type completable struct {
	Name, Summary string
	Flags         []completableFlag
	// Operands are the words that may follow it.
	Operands string
}

type completableFlag struct {
	Name, Short, Usage string
	// Choices is empty for a flag that takes any value, or none.
	Choices    string
	TakesValue bool
}

func completionCommand() command {
	return command{
		name:    "completion",
		usage:   "bash|zsh|fish",
		summary: "Print a script that completes commands and flags in a shell.",
		examples: `
  source <(ingress-reconciler completion bash)
  source <(ingress-reconciler completion zsh)
  ingress-reconciler completion fish | source`,
		minOperands: 1,
		maxOperands: 1,
		run:         runCompletion,
	}
}

func runCompletion(_ context.Context, c console, operands []string) error {
	shell := operands[0]
	script := template.Must(template.New("").Parse(completionScripts)).Lookup(shell)
	// The empty name finds the file's own template, which is no script.
	if script == nil || shell == "" {
		return usageError{fmt.Errorf("%q is not bash, zsh or fish", shell)}
	}
	return script.Execute(c.out, completables())
}

// completables lists the binary itself first.
func completables() []completable {
	var names []string
	for _, cmd := range subcommands() {
		names = append(names, cmd.name)
	}
	operands := map[string]string{
		"":           strings.Join(names, " "),
		"help":       strings.Join(names, " "),
		"completion": "bash zsh fish",
	}
	var all []completable
	for _, cmd := range append([]command{runCommand()}, subcommands()...) {
		var flags []completableFlag
		for _, flag := range listFlags(cmd.flagSet()) {
			flags = append(flags, newCompletableFlag(flag))
		}
		all = append(all, completable{Name: cmd.name, Summary: shellSafe(cmd.summary), Flags: flags, Operands: operands[cmd.name]})
	}
	return all
}

func newCompletableFlag(flag *pflag.Flag) completableFlag {
	choices := ""
	// The type of a oneOf flag lists its words, as in table|json.
	if needsValue(flag) && strings.Contains(flag.Value.Type(), "|") {
		choices = strings.ReplaceAll(flag.Value.Type(), "|", " ")
	}
	return completableFlag{
		Name:       flag.Name,
		Short:      flag.Shorthand,
		Usage:      shellSafe(flag.Usage),
		Choices:    choices,
		TakesValue: needsValue(flag),
	}
}

// shellSafe rids a description of the characters that each shell would want quoted differently.
func shellSafe(description string) string {
	return strings.NewReplacer("'", "", "[", "(", "]", ")", `\`, "").Replace(description)
}
