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
	"github.com/myorg/ingress-reconciler/selector"
)

// cure adds advice that ends in a command, unless that is empty.
func (c Check) cure(advice, command string) Check {
	c.Cure, c.Command = strings.TrimSuffix(advice+": "+command, ": "), command
	return c
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// shell joins words for a POSIX shell, and leaves out flags that have no value.
func shell(words ...string) string {
	words = slices.DeleteFunc(words, func(word string) bool { return strings.HasSuffix(word, "=") })
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

// kubectl and helm aim their commands at the cluster that was examined.
func (d *doctor) kubectl(args ...string) string {
	return shell(append([]string{"kubectl", "--kubeconfig=" + d.Kubeconfig, "--context=" + d.Context}, args...)...)
}

// helm upgrades a release with the values that it has, from the top of a checkout.
func (d *doctor) helm(release install.Release, args ...string) string {
	if release.ServerSide {
		args = append(args, "--force-conflicts")
	}
	return shell(append([]string{
		"helm", "upgrade", "--kubeconfig=" + d.Kubeconfig, "--kube-context=" + d.Context, "--namespace=" + release.Namespace,
		release.Name, "./manifests/chart", "--reset-then-reuse-values",
	}, args...)...)
}

// reinstall returns a command that puts the policies back with the options that
// they have or, if they are gone, that the workload has. It is empty if those are
// not known, since a guess could break every route.
func (d *doctor) reinstall() string {
	switch gone := errors.Is(d.installedErr, install.ErrNotFound) && d.workloadsErr == nil; {
	case d.installedErr == nil:
		return d.install(d.installed.Options, d.installed.Release)
	case gone && len(d.workloads) == 1 && d.workloads[0].runErr == nil:
		return d.install(policy.Options{Settings: d.workloads[0].run.Settings}, d.workloads[0].Release)
	case gone && len(d.workloads) == 0:
		return d.install(policy.Options{Settings: config.Settings{Resolver: d.Resolver}}, install.Release{})
	default:
		return ""
	}
}

// install adds the kinds that doctor was asked about.
func (d *doctor) install(options policy.Options, release install.Release) string {
	kinds := options.Kinds()[1:]
	if options.Flavor = cmp.Or(options.Flavor, d.flavor()); options.Flavor == selector.CEL {
		kinds = selector.KindsWith(slices.Concat(kinds, d.Kinds()))[1:]
	}
	if release.Name != "" {
		if len(kinds) > len(options.Kinds()[1:]) {
			return d.helm(release, "--set=gatewayRoutes={"+kindList(kinds)+"}")
		}
		return d.helm(release)
	}
	words := append(strings.Fields(cmp.Or(d.Program, "ingress-reconciler")), "policy", "--flavor="+string(options.Flavor), "--annotation-prefix="+options.Prefix,
		"--gateway-routes="+kindList(kinds), "--namespace="+strings.Join(options.Namespaces, ","),
		"--exclude-namespace="+strings.Join(options.Excluded, ","), "--cache-namespace="+strings.Join(options.Cached, ","))
	if options.Bridges {
		words = append(words, "--bridges")
	}
	if d.unguarded {
		words = append(words, "--placeholder-guard=false")
	}
	return shell(words...) + " | " + d.kubectl("apply", "-f", "-")
}

// kindList spells kinds as --gateway-routes takes them.
func kindList(kinds []selector.Kind) string {
	names := make([]string, len(kinds))
	for i, kind := range kinds {
		names[i] = strings.ToLower(string(kind))
	}
	return strings.Join(names, ",")
}
