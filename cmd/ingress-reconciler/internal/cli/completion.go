package cli

import (
	"context"
	_ "embed"
	"fmt"
	"strings"
	"text/template"

	"github.com/spf13/pflag"
)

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
		name: "completion", usage: "bash|zsh|fish", summary: "Print a script that completes commands and flags in a shell.",
		examples: `
  source <(ingress-reconciler completion bash)
  source <(ingress-reconciler completion zsh)
  ingress-reconciler completion fish | source`,
		minOperands: 1, maxOperands: 1,
		run: func(_ context.Context, c console, operands []string) (int, error) {
			script := template.Must(template.New("").Parse(completionScripts)).Lookup(operands[0])
			if script == nil || operands[0] == "" {
				return exitUsage, fmt.Errorf("%q is not bash, zsh or fish", operands[0])
			}
			if err := script.Execute(c.out, completables()); err != nil {
				return exitFailed, err
			}
			return exitDone, nil
		},
	}
}

func completables() (all []completable) {
	var names []string
	for _, cmd := range subcommands() {
		names = append(names, cmd.name)
	}
	operands := map[string]string{"": strings.Join(names, " "), "help": strings.Join(names, " "), "completion": "bash zsh fish"}
	// No description needs these, and each shell would want them quoted differently.
	plain := strings.NewReplacer("'", "", "[", "(", "]", ")", `\`, "")
	for _, cmd := range append([]command{runCommand()}, subcommands()...) {
		c := completable{Name: cmd.name, Summary: plain.Replace(cmd.summary), Operands: operands[cmd.name]}
		cmd.flagSet().VisitAll(func(f *pflag.Flag) {
			flag := completableFlag{Name: f.Name, Short: f.Shorthand, Usage: plain.Replace(f.Usage), TakesValue: f.NoOptDefVal == ""}
			if strings.Contains(f.Value.Type(), "|") && flag.TakesValue {
				flag.Choices = strings.ReplaceAll(f.Value.Type(), "|", " ")
			}
			c.Flags = append(c.Flags, flag)
		})
		all = append(all, c)
	}
	return all
}
