package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// setting ties a field of config.Settings to its flag.
type setting struct {
	flag string
	// define adds the flag, under the name above, and sets its default.
	define func(f *pflag.FlagSet, name string, s *config.Settings)
	// spell writes the field as the flag takes it. It is empty for one that is off.
	spell func(config.Settings) string
	// take copies the field from the install, for a user who has not given the flag.
	take func(s *config.Settings, installed config.Settings)
}

// sharedSettings are those that every command takes, in the order of the help. A new
// setting is a field of config.Settings and an entry here: it then has a flag and an
// environment variable everywhere, and follows the install. `make generate` documents it.
var sharedSettings = []setting{
	{
		flag: prefixFlag,
		define: func(f *pflag.FlagSet, name string, s *config.Settings) {
			s.Prefix = route.DefaultPrefix
			f.Var(domainName(&s.Prefix), name, "prefix of the annotation keys")
		},
		spell: func(s config.Settings) string { return s.Prefix },
		take:  func(s *config.Settings, installed config.Settings) { s.Prefix = installed.Prefix },
	},
	{
		flag: "bridges",
		define: func(f *pflag.FlagSet, name string, s *config.Settings) {
			f.BoolVar(&s.Bridges, name, false, "allow round-robin and other namespaces on an Ingress, through bridge Services")
		},
		spell: func(s config.Settings) string { return spellBool(s.Bridges) },
		take:  func(s *config.Settings, installed config.Settings) { s.Bridges = installed.Bridges },
	},
	{
		flag: gatewayRoutesFlag,
		define: func(f *pflag.FlagSet, name string, s *config.Settings) {
			f.Var(gatewayKindList(&s.GatewayRoutes), name, "cover these kinds too: "+allGatewayKinds())
			f.BoolFunc(httpRoutesFlag, "short for --gateway-routes=httproute", switchHTTPRoutes(&s.GatewayRoutes))
		},
		spell: func(s config.Settings) string { return spellKinds(s.GatewayKinds()) },
		take:  func(s *config.Settings, installed config.Settings) { s.GatewayRoutes = installed.GatewayKinds() },
	},
}

// namespaceSettings have no define, since -n means something else to each command.
var namespaceSettings = []setting{
	{
		flag:  "exclude-namespace",
		spell: func(s config.Settings) string { return strings.Join(s.Excluded, ",") },
		take:  func(s *config.Settings, installed config.Settings) { s.Excluded = installed.Excluded },
	},
	{
		flag:  "namespace",
		spell: func(s config.Settings) string { return strings.Join(s.Namespaces, ",") },
		take:  func(s *config.Settings, installed config.Settings) { s.Namespaces = installed.Namespaces },
	},
}

const (
	prefixFlag        = "annotation-prefix"
	flavorFlagName    = "flavor"
	gatewayRoutesFlag = "gateway-routes"
	httpRoutesFlag    = "httproutes"
)

func settingFlags(f *pflag.FlagSet, settings *config.Settings) {
	for _, s := range sharedSettings {
		s.define(f, s.flag, settings)
	}
}

// namespaceFlags are those of a run and of the policies.
func namespaceFlags(f *pflag.FlagSet, settings *config.Settings) {
	f.VarP(namespaceList(&settings.Namespaces), "namespace", "n", "cover only this namespace (repeatable; default all)")
	f.Var(namespaceList(&settings.Excluded), "exclude-namespace", "leave out this namespace (repeatable)")
}

func directWritesFlag(f *pflag.FlagSet, scope *config.Scope) {
	f.BoolVar(&scope.DirectWrites, "direct-writes", true, "while Kyverno is down, store what it would have stored; =false to wait for it")
}

func flavorFlag(f *pflag.FlagSet, flavor *route.Flavor, usage string) {
	f.Var(oneOf(flavor, route.CEL, route.Classic), flavorFlagName, usage)
}

func domainName(target *string) pflag.Value {
	return checked{typeName: "domain", byDefault: *target, set: func(text string) error {
		if !isDNSSubdomain(text) {
			return errors.New("write a lower-case domain name such as example.com, without a slash")
		}
		*target = text
		return nil
	}}
}

// gatewayKindList adds to the kinds each time that it is given. "none" drops them all.
func gatewayKindList(kinds *[]route.Kind) pflag.Value {
	return checked{typeName: "kinds", set: func(text string) error {
		if text == "none" {
			*kinds = nil
			return nil
		}
		for name := range strings.SplitSeq(text, ",") {
			kind, known := route.ParseKind(strings.TrimSpace(name))
			if !known || kind == route.Ingress {
				return fmt.Errorf("%q is not one of %s, or none", name, allGatewayKinds())
			}
			*kinds = append(*kinds, kind)
		}
		return nil
	}}
}

// switchHTTPRoutes adds HTTPRoute to the kinds, or for =false removes it.
func switchHTTPRoutes(kinds *[]route.Kind) func(string) error {
	return func(text string) error {
		on, err := strconv.ParseBool(text)
		if err != nil {
			return err
		}
		if on {
			*kinds = append(*kinds, route.HTTPRoute)
		} else {
			*kinds = slices.DeleteFunc(*kinds, func(kind route.Kind) bool { return kind == route.HTTPRoute })
		}
		return nil
	}
}

// foldHTTPRoutes counts --httproutes as --gateway-routes, so that nothing after parsing
// knows of it. It comes after the environment is read, since the two add up.
func foldHTTPRoutes(flags *pflag.FlagSet) {
	if flags.Changed(httpRoutesFlag) {
		flags.Lookup(gatewayRoutesFlag).Changed = true
	}
}

func spellBool(on bool) string {
	if on {
		return "true"
	}
	return ""
}

func spellKinds(kinds []route.Kind) string { return strings.ToLower(join(kinds, ",")) }

func allGatewayKinds() string {
	return spellKinds(config.Settings{GatewayRoutes: route.AllKinds()}.GatewayKinds())
}
