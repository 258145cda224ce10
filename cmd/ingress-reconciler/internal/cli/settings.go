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

const (
	prefixFlag        = "annotation-prefix"
	bridgesFlag       = "bridges"
	flavorFlagName    = "flavor"
	gatewayRoutesFlag = "gateway-routes"
	httpRoutesFlag    = "httproutes"
)

// settingFlags are those that every command takes. One that is not given follows the install: see install.go.
func settingFlags(f *pflag.FlagSet, s *config.Settings) {
	s.Prefix = route.DefaultPrefix
	f.Var(domainName(&s.Prefix), prefixFlag, "prefix of the annotation keys")
	f.BoolVar(&s.Bridges, bridgesFlag, false, "allow round-robin and other namespaces on an Ingress, through bridge Services")
	f.Var(gatewayKindList(&s.GatewayRoutes), gatewayRoutesFlag, "cover these kinds too: "+allGatewayKinds())
	f.BoolFunc(httpRoutesFlag, "short for --gateway-routes=httproute", switchHTTPRoutes(&s.GatewayRoutes))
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

func allGatewayKinds() string {
	return config.SpellKinds(config.Settings{GatewayRoutes: route.AllKinds()}.GatewayKinds())
}
