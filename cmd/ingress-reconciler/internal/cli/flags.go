package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/myorg/ingress-reconciler/reconcile/config"
)

// checked is a flag whose setter refuses bad values, so that they are usage errors.
type checked struct {
	// typeName and byDefault are shown in the help.
	typeName, byDefault string
	set                 func(text string) error
}

func (c checked) Set(text string) error { return c.set(text) }
func (c checked) String() string        { return c.byDefault }
func (c checked) Type() string          { return c.typeName }

// oneOf is a flag that takes one of a few words, in any letter case. Its default is the target's value.
func oneOf[T ~string](target *T, choices ...T) pflag.Value {
	set := func(text string) error {
		i := slices.IndexFunc(choices, func(choice T) bool { return strings.EqualFold(string(choice), text) })
		if i < 0 {
			return fmt.Errorf("choose one of %s", join(choices, ", "))
		}
		*target = choices[i]
		return nil
	}
	return checked{typeName: join(choices, "|"), byDefault: string(*target), set: set}
}

func join[T ~string](words []T, separator string) string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = string(word)
	}
	return strings.Join(texts, separator)
}

// namespaceList refuses an empty name: -n "$UNSET" must not cover the cluster.
func namespaceList(target *[]string) pflag.Value {
	return checked{typeName: "name", set: func(text string) error {
		for name := range strings.SplitSeq(text, ",") {
			name = strings.TrimSpace(name)
			if !isDNSLabel(name) {
				return fmt.Errorf("%q is not a namespace name", name)
			}
			*target = append(*target, name)
		}
		return nil
	}}
}

func isDNSLabel(text string) bool { return len(validation.IsDNS1123Label(text)) == 0 }

func isDNSSubdomain(text string) bool { return len(validation.IsDNS1123Subdomain(text)) == 0 }

// filterFlags narrow a scope to some of the routes in its namespaces.
func filterFlags(f *pflag.FlagSet, scope *config.Scope) {
	setLabels := func(text string) error {
		parsed, err := labels.Parse(text)
		if err != nil {
			return err
		}
		scope.Labels = parsed.String()
		return nil
	}
	f.VarP(checked{typeName: "selector", set: setLabels}, "selector", "l", "cover only routes with these labels")
	f.StringVar(&scope.IngressClass, "ingress-class", "", "cover only Ingresses of this class")
}

// dryRunFlag shows the given modes in the help. On its own, --dry-run means server.
func dryRunFlag(f *pflag.FlagSet, target *config.DryRun, modes, usage string) {
	set := func(text string) error {
		switch text {
		case "server", "true":
			*target = config.DryRunServer
		case "client":
			*target = config.DryRunClient
		case "none", "false":
			*target = config.DryRunNone
		default:
			return errors.New("choose server or client")
		}
		return nil
	}
	flag := f.VarPF(checked{typeName: modes, set: set}, "dry-run", "", usage)
	flag.NoOptDefVal = string(config.DryRunServer)
}
