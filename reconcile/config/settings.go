// Package config holds the settings that the binary, the policies and the commands share.
package config

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/selector/route"
)

// Program is the name under which the binary owns fields, labels objects and signs Events.
const Program = "ingress-reconciler"

// Settings describe an install. The binary and the policies must have the same.
// Those that change a choice are in the Config: the prefix, bridges and the flavour.
type Settings struct {
	route.Config
	// GatewayRoutes are the kinds that are covered beside Ingress.
	GatewayRoutes []route.Kind
	// Namespaces limits the install to these namespaces, unless it is empty.
	Namespaces []string
	// Excluded namespaces are left alone.
	Excluded []string
}

// Default returns the settings of an install with no options.
func Default() Settings {
	return Settings{Config: route.Config{Prefix: route.DefaultPrefix, Flavor: route.CEL}}
}

// CheckFlavor fails if the flavour lacks something that the other settings turn on.
func (s Settings) CheckFlavor() error {
	needsCEL := s.Bridges || len(s.Kinds()) > 1
	if s.Flavor == route.Classic && needsCEL {
		return fmt.Errorf("bridges and Gateway routes need the %s flavor", route.CEL)
	}
	return nil
}

// Kinds lists Ingress, then the Gateway kinds that are covered.
func (s Settings) Kinds() []route.Kind {
	return slices.DeleteFunc(route.AllKinds(), func(k route.Kind) bool { return k != route.Ingress && !slices.Contains(s.GatewayRoutes, k) })
}

// GatewayKinds lists the covered Gateway kinds, each once and in a fixed order.
func (s Settings) GatewayKinds() []route.Kind { return s.Kinds()[1:] }

// SpellKinds spells kinds as --gateway-routes takes them.
func SpellKinds(kinds []route.Kind) string {
	names := make([]string, len(kinds))
	for i, kind := range kinds {
		names[i] = strings.ToLower(string(kind))
	}
	return strings.Join(names, ",")
}

// Lists returns the namespaces that are each listed by themselves, where "" stands for all.
func (s Settings) Lists() []string {
	if len(s.Namespaces) == 0 {
		return []string{metav1.NamespaceAll}
	}
	return slices.Compact(slices.Sorted(slices.Values(s.Namespaces)))
}

// LeavesOut reports whether the settings exclude a namespace, or name only others.
func (s Settings) LeavesOut(namespace string) bool {
	namesOthers := len(s.Namespaces) > 0 && !slices.Contains(s.Namespaces, namespace)
	return namesOthers || slices.Contains(s.Excluded, namespace)
}

// KyvernoSkips reports whether Kyverno, as installed by default, ignores a namespace.
func KyvernoSkips(namespace string) bool {
	return slices.Contains([]string{"kube-system", "kube-public", "kube-node-lease", "kyverno"}, namespace)
}
