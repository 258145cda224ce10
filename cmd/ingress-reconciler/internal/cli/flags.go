package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/selector"
)

const envPrefix = "INGRESS_RECONCILER_"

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

func envName(flag string) string {
	return envPrefix + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

func (c command) flagSet() *pflag.FlagSet {
	all := pflag.NewFlagSet(c.path(), pflag.ContinueOnError)
	all.SetOutput(io.Discard)
	for _, g := range c.groups {
		all.AddFlagSet(g.FlagSet)
	}
	return all
}

// parse reads the flags, then the environment for those that were not given.
func (c command) parse(args []string, getenv func(string) string) ([]string, error) {
	all := c.flagSet()
	err := all.Parse(args)
	all.VisitAll(func(flag *pflag.Flag) {
		// Scripts often keep a version number in INGRESS_RECONCILER_VERSION.
		value := getenv(envName(flag.Name))
		if err != nil || flag.Changed || value == "" || flag.Name == "version" {
			return
		}
		if err = all.Set(flag.Name, value); err != nil {
			err = fmt.Errorf("%s: %w", envName(flag.Name), err)
		}
	})
	switch {
	case err != nil:
		return nil, err
	case all.NArg() > c.maxOperands:
		return nil, fmt.Errorf("unexpected argument %q", all.Arg(c.maxOperands))
	case all.NArg() < c.minOperands:
		return nil, fmt.Errorf("usage: %s %s", c.path(), c.usage)
	}
	return all.Args(), nil
}

// checked is a flag whose setter refuses bad values, so that they are usage errors.
type checked struct {
	kind, shown string
	set         func(string) error
}

func (c checked) Set(text string) error { return c.set(text) }
func (c checked) String() string        { return c.shown }
func (c checked) Type() string          { return c.kind }

// oneOf is a flag that takes one of a few words. Its default is the target's value.
func oneOf[T ~string](target *T, words ...string) pflag.Value {
	return checked{strings.Join(words, "|"), string(*target), func(text string) error {
		i := slices.IndexFunc(words, func(word string) bool { return strings.EqualFold(word, text) })
		if i < 0 {
			return fmt.Errorf("choose one of %s", strings.Join(words, ", "))
		}
		*target = T(words[i])
		return nil
	}}
}

// namespaceList refuses an empty name: -n "$UNSET" must not cover the cluster.
func namespaceList(target *[]string) pflag.Value {
	return checked{"name", "", func(text string) error {
		for name := range strings.SplitSeq(text, ",") {
			if name = strings.TrimSpace(name); len(validation.IsDNS1123Label(name)) > 0 {
				return fmt.Errorf("%q is not a namespace name", name)
			}
			*target = append(*target, name)
		}
		return nil
	}}
}

func namespaceFlags(f *pflag.FlagSet, only, excluded *[]string) {
	f.VarP(namespaceList(only), "namespace", "n", "cover only this namespace (repeatable; default all)")
	f.Var(namespaceList(excluded), "exclude-namespace", "leave out this namespace (repeatable)")
}

func filterFlags(f *pflag.FlagSet, scope *config.Scope) {
	f.VarP(checked{"selector", "", func(text string) error {
		parsed, err := labels.Parse(text)
		if err == nil {
			scope.Labels = parsed.String()
		}
		return err
	}}, "selector", "l", "cover only routes with these labels")
	f.StringVar(&scope.IngressClass, "ingress-class", "", "cover only Ingresses of this class")
}

func resolverFlags(f *pflag.FlagSet, resolver *selector.Resolver) {
	resolver.Prefix = selector.DefaultPrefix
	f.Var(checked{"domain", resolver.Prefix, func(text string) error {
		if len(validation.IsDNS1123Subdomain(text)) > 0 {
			return errors.New("write a lower-case domain name such as example.com, without a slash")
		}
		resolver.Prefix = text
		return nil
	}}, "annotation-prefix", "prefix of the annotation keys")
	f.BoolVar(&resolver.Bridges, "bridges", false, "allow round-robin and other namespaces on an Ingress, through bridge Services")
}

// gatewayFlags are the two ways to name Gateway kinds. They add up.
func gatewayFlags(f *pflag.FlagSet, kinds *[]selector.Kind) {
	f.Var(checked{"kinds", "", func(text string) error {
		for name := range strings.SplitSeq(text, ",") {
			kind, known := selector.ParseKind(strings.TrimSpace(name))
			if !known && text != "none" || kind == selector.Ingress {
				return fmt.Errorf("%q is not one of %s, or none", name, kindNames(selector.AllKinds()[1:]))
			}
			if *kinds = append(*kinds, kind); !known {
				*kinds = nil
			}
		}
		return nil
	}}, "gateway-routes", "cover these kinds too: "+kindNames(selector.AllKinds()[1:]))
	f.BoolFunc("httproutes", "short for --gateway-routes=httproute", func(text string) error {
		on, err := strconv.ParseBool(text)
		if on {
			*kinds = append(*kinds, selector.HTTPRoute)
		} else {
			*kinds = slices.DeleteFunc(*kinds, func(k selector.Kind) bool { return k == selector.HTTPRoute })
		}
		return err
	})
}

func dryRunFlag(f *pflag.FlagSet, target *config.DryRun, modes, usage string) {
	f.VarPF(checked{modes, "", func(text string) error {
		mode, ok := map[string]config.DryRun{
			"server": config.DryRunServer, "true": config.DryRunServer, "client": config.DryRunClient,
			"none": config.DryRunNone, "false": config.DryRunNone,
		}[text]
		if *target = mode; !ok {
			return errors.New("choose server or client")
		}
		return nil
	}}, "dry-run", "", usage).NoOptDefVal = "server"
}

func kindWords(kinds []selector.Kind) (words []string) {
	for _, kind := range kinds {
		words = append(words, string(kind))
	}
	return words
}

// kindNames spells kinds as --gateway-routes takes them.
func kindNames(kinds []selector.Kind) string {
	return strings.ToLower(strings.Join(kindWords(kinds), ","))
}
