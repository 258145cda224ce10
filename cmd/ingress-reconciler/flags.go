package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"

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

func (c command) path() string { return strings.TrimSpace("ingress-reconciler " + c.name) }

// parse reads the flags, then the environment for those that were not given.
func (c command) parse(args []string, getenv func(string) string) ([]string, error) {
	all := pflag.NewFlagSet(c.path(), pflag.ContinueOnError)
	all.SetOutput(io.Discard)
	for _, g := range c.groups {
		all.AddFlagSet(g.FlagSet)
	}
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
	case all.NArg() > c.operands:
		return nil, fmt.Errorf("unexpected argument %q", all.Arg(c.operands))
	case all.NArg() < c.operands:
		return nil, fmt.Errorf("usage: %s %s", c.path(), c.usage)
	}
	return all.Args(), nil
}

func (c command) help() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s\n\nUsage:\n  %s %s\n\nExamples:%s\n", c.summary, c.path(), c.usage, c.examples)
	if c.name == "" {
		text.WriteString("\nCommands:\n")
		for _, sub := range subcommands() {
			fmt.Fprintf(&text, "  %-9s%s\n", sub.name, sub.summary)
		}
	}
	for _, g := range c.groups {
		fmt.Fprintf(&text, "\n%s:\n%s", g.title, g.FlagUsagesWrapped(110))
	}
	fmt.Fprintf(&text, "\nEvery flag can also be set as %s<FLAG>, such as %s.\n", envPrefix, envName("annotation-prefix"))
	return text.String()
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
			} else if known {
				*kinds = append(*kinds, kind)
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
