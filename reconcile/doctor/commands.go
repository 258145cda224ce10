package doctor

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/myorg/ingress-reconciler/policy"
	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/install"
	"github.com/myorg/ingress-reconciler/selector/route"
)

var (
	plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)
	emptyFlag = regexp.MustCompile(`^--[a-z-]+=$`)
)

// shell joins words for a POSIX shell, and leaves out flags that have no value.
func shell(words ...string) string {
	var quoted []string
	for _, word := range words {
		if emptyFlag.MatchString(word) {
			continue
		}
		if !plainWord.MatchString(word) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		quoted = append(quoted, word)
	}
	return strings.Join(quoted, " ")
}

// kubectl returns a command for the cluster that was examined.
func (d *doctor) kubectl(args ...string) string {
	words := []string{"kubectl", "--kubeconfig=" + d.Kubeconfig, "--context=" + d.Context}
	return shell(append(words, args...)...)
}

// helm returns a command that upgrades a release with the values that it has. It is
// to be run from the top of a checkout.
func (d *doctor) helm(release install.Release, args ...string) string {
	words := []string{
		"helm", "upgrade", "--kubeconfig=" + d.Kubeconfig, "--kube-context=" + d.Context, "--namespace=" + release.Namespace,
		release.Name, "./manifests/chart", "--reset-then-reuse-values",
	}
	words = append(words, args...)
	if release.ServerSide {
		words = append(words, "--force-conflicts")
	}
	return shell(words...)
}

// reinstall returns a command that puts the policies back with the options that
// they have or, if they are gone, that the workload has. It is empty if those are
// not known, since a guess could break every route.
func (d *doctor) reinstall() string {
	if d.installedErr == nil {
		return d.install(d.installed.Options, d.installed.Release)
	}
	policiesGone := errors.Is(d.installedErr, install.ErrNotFound)
	if !policiesGone || d.workloadsErr != nil {
		return ""
	}
	if len(d.workloads) == 0 {
		return d.install(policy.Options{Settings: config.Settings{Config: d.Config}}, install.Release{})
	}
	w := d.workloads[0]
	optionsKnown := len(d.workloads) == 1 && w.runErr == nil
	if !optionsKnown {
		return ""
	}
	return d.install(policy.Options{Settings: w.run.Settings}, w.Release)
}

// install returns a command that installs the policies with the options, and for any
// further kinds that doctor was asked about. It uses Helm if the release has a name.
func (d *doctor) install(options policy.Options, release install.Release) string {
	wanted := options
	wanted.Flavor = cmp.Or(options.Flavor, d.flavor())
	if wanted.Flavor == route.CEL {
		wanted.GatewayRoutes = slices.Concat(options.GatewayRoutes, d.GatewayRoutes)
	}
	addsKinds := len(wanted.Kinds()) > len(options.Kinds())
	switch {
	case release.Name == "":
		return d.renderPolicies(wanted) + " | " + d.kubectl("apply", "-f", "-")
	case addsKinds:
		return d.helm(release, "--set=gatewayRoutes={"+kindList(wanted.GatewayKinds())+"}")
	default:
		return d.helm(release)
	}
}

// renderPolicies returns a command that prints the policies.
func (d *doctor) renderPolicies(options policy.Options) string {
	words := strings.Fields(cmp.Or(d.Program, config.Program))
	words = append(words,
		"policy",
		"--flavor="+string(options.Flavor),
		"--annotation-prefix="+options.Prefix,
		"--gateway-routes="+kindList(options.GatewayKinds()),
		"--namespace="+strings.Join(options.Namespaces, ","),
		"--exclude-namespace="+strings.Join(options.Excluded, ","),
	)
	if options.Bridges {
		words = append(words, "--bridges")
	}
	if options.GeneratedRoutes {
		words = append(words, "--generated-routes")
	}
	if d.unguarded {
		words = append(words, "--placeholder-guard=false")
	}
	return shell(words...)
}

// kindList spells kinds as --gateway-routes takes them.
func kindList(kinds []route.Kind) string {
	names := make([]string, len(kinds))
	for i, kind := range kinds {
		names[i] = strings.ToLower(string(kind))
	}
	return strings.Join(names, ",")
}
