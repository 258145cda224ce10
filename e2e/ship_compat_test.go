//go:build e2e && ship

package e2e

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/selector"
)

const (
	// lastRelease is the commit that this one has to stay compatible with.
	lastRelease = "d70f72f"
	// firstRelease stored routes and bridges that clusters may still hold.
	firstRelease = "6352954"
)

// release returns a checkout of a release, and its binary.
func release(t *testing.T, commit string) (dir string, binary stack.Reconciler) {
	dir, binary = filepath.Join(cluster.Dir, "release-"+commit), reconciler
	binary.Path = filepath.Join(dir, "ingress-reconciler")
	if _, err := os.Stat(binary.Path); err != nil {
		shell(t, stack.Root(), nil, "sh", "-ec", `mkdir -p "$0"; git archive -o "$0.tar" "$1"; tar -C "$0" -xf "$0.tar"`, dir, commit)
		shell(t, dir, nil, "go", "build", "./cmd/ingress-reconciler")
	}
	return dir, binary
}

func TestShipReleasedFlagsStillExist(t *testing.T) {
	_, released := release(t, lastRelease)
	flag := regexp.MustCompile(`(?m)^ {2,6}((?:-\w, )?--[\w-]+)(?: (\S+))?`)
	for _, command := range []string{"", "explain", "check", "doctor", "adopt", "policy", "status", "pin", "unpin"} {
		flags := func(binary stack.Reconciler) map[string][]string {
			values := map[string][]string{}
			for _, match := range flag.FindAllStringSubmatch(output(t, binary.Command(t.Context(), strings.Fields(command+" --help")...)), -1) {
				values[match[1]] = strings.Split(match[2], "|")
			}
			return values
		}
		before, now := flags(released), flags(reconciler)
		require.NotEmpty(t, before)
		for name, values := range before {
			assert.Subset(t, now[name], values, "%s %s", command, name)
		}
	}
}

// keyPaths lists the keys of a JSON document at every depth.
func keyPaths(document json.RawMessage, above string) (paths []string) {
	var object map[string]json.RawMessage
	var array []json.RawMessage
	if json.Unmarshal(document, &object) == nil {
		for key, value := range object {
			paths = append(append(paths, above+"."+key), keyPaths(value, above+"."+key)...)
		}
	} else if json.Unmarshal(document, &array) == nil {
		for _, item := range array {
			paths = append(paths, keyPaths(item, above)...)
		}
	}
	return paths
}

func TestShipReleasedChartValuesStillWork(t *testing.T) {
	dir, _ := release(t, lastRelease)
	values := func(root string) []string {
		schema := readFile(t, filepath.Join(root, "manifests", "chart", "values.schema.json"))
		return slices.DeleteFunc(keyPaths([]byte(schema), ""), func(path string) bool { return !regexp.MustCompile(`^(\.properties\.\w+)+$`).MatchString(path) })
	}
	require.Contains(t, values(dir), ".properties.policy.properties.flavor")
	assert.Subset(t, values(stack.Root()), values(dir))
	helm(t, "template", inRoot("manifests", "chart"), "-f", filepath.Join(dir, "manifests", "chart", "values.yaml"))
}

func TestShipWhatTheReleaseStoredAndPrintedStillHolds(t *testing.T) {
	for _, commit := range []string{firstRelease, lastRelease} {
		t.Run(commit, func(t *testing.T) { testWhatWasStoredAndPrinted(t, commit) })
	}
}

func testWhatWasStoredAndPrinted(t *testing.T, commit string) {
	_, released := release(t, commit)
	ns, other := withBridges(t), newNamespace(t)
	allow(t, "httproutes")
	usePolicies(t)
	installed = ""
	features := []string{"--bridges", "--httproutes"}
	require.NoError(t, cluster.Apply(t.Context(), []byte(output(t, released.Command(t.Context(), append([]string{"policy"}, features...)...)))))
	options := stack.AllPolicies()
	options.GatewayRoutes = []selector.Kind{selector.HTTPRoute}
	require.NoError(t, cluster.AwaitPolicies(t.Context(), options))

	other.consentTo(ns.name)
	other.addService("far", "app=web")
	ns.addService("stable", "app=web,track=stable")
	ns.addService("canary", "app=web,track=canary")
	ns.addExternal("external", "app=db", "db.example.com")
	ns.addStale("stamped")
	ns.create(roundRobin("web"))
	ns.create(roundRobin("db"))
	ns.create(annotate(stack.Ingress("far", "app=web"), "namespace", other.name, "strategy", "sticky"))
	ns.createRoute(annotate(stack.HTTPRoute("one", "app=web"), "strategy", "newest"))
	ns.createRoute(annotate(stack.HTTPRoute("spread", "app=web"), "strategy", "round-robin"))
	ns.createRoute(annotate(stack.HTTPRoute("weighted", "app=web"), "strategy", "weighted", "weights", "track=stable:90,track=canary:10"))
	ns.createRoute(annotate(stack.HTTPRoute("far", "app=web"), "namespace", other.name))
	ns.create(plainIngress("plain", "stable"))
	other.addUnresolved("dead")

	admin := "--kubeconfig=" + cluster.Kubeconfig
	keys := func(binary stack.Reconciler) (paths []string) {
		for _, args := range [][]string{
			pushFlags(t, features...), {"explain", ns.name + "/stamped", admin}, {"adopt", ns.name + "/plain", admin}, {"doctor", admin},
			{"check", "-f", inRoot("manifests", "examples")},
		} {
			// Some of these find problems, and exit 1 or 3.
			report, _ := binary.Command(t.Context(), append(args, "-o", "json")...).Output()
			require.True(t, json.Valid(report), args)
			paths = append(paths, keyPaths(report, args[0])...)
		}
		// What adopt proposes is data, not a key of its format.
		return slices.DeleteFunc(paths, func(path string) bool { return strings.HasPrefix(path, "adopt.annotations.") })
	}
	releasedKeys, releasedSeries := keys(released), pushed(t)
	stored := func() string {
		return kubectl(t, "get", "ingresses,httproutes,services,endpointslices", "-n", ns.name, "-o", "yaml")
	}
	before := stored()

	usePolicies(t, stack.AllPolicies())
	result := run(t, 0, append(features, "-n", ns.name, "--strict")...)
	assert.Equal(t, 8, result.Summary["current"])
	assert.Empty(t, result.writes())
	kubectl(t, "patch", "-f", writeFile(t, "routes.yaml", kubectl(t, "get", "ingresses,httproutes", "-n", ns.name, "-o", "yaml")), "--type=merge", "--patch={}")
	assert.Equal(t, before, stored(), "the policies must admit them unchanged")

	assert.Subset(t, keys(reconciler), releasedKeys)
	assert.Subset(t, slices.Collect(maps.Keys(pushed(t))), slices.Collect(maps.Keys(releasedSeries)))
	assert.Equal(t, releasedSeries["total"]+1, pushed(t)["total"])
}

func TestShipInstallOfTheReleaseUpgrades(t *testing.T) {
	dir, _ := release(t, lastRelease)
	options := stack.Policies(selector.CEL)
	options.Bridges = true
	options.GatewayRoutes = []selector.Kind{selector.HTTPRoute}
	components := []string{"watch", "bridges", "httproutes", "placeholder-guard", "monitoring", "network-policy"}
	for name, way := range map[string]struct{ install, upgrade func(*testing.T) string }{
		"Helm": {
			func(t *testing.T) string {
				return installChart(t, dir, "--set=bridges=true,httproutes=true,policy.placeholderGuard=true,monitoring.enabled=true")
			},
			func(t *testing.T) string {
				// This brings none of the new chart's defaults.
				helm(t, "upgrade", "ingress-reconciler", inRoot("manifests", "chart"), "-n", "ingress-reconciler", "--reuse-values")
				return helm(t, "get", "manifest", "ingress-reconciler", "-n", "ingress-reconciler")
			},
		},
		"Helm, to the new defaults": {
			func(t *testing.T) string { return installChart(t, dir, "--set=bridges=true,httproutes=true") },
			func(t *testing.T) string {
				helm(t, "upgrade", "ingress-reconciler", inRoot("manifests", "chart"), "-n", "ingress-reconciler", "--reset-then-reuse-values")
				rendered := helm(t, "get", "manifest", "ingress-reconciler", "-n", "ingress-reconciler")
				assert.Contains(t, rendered, "--watch-for=75s")
				return rendered
			},
		},
		"Kustomize": {
			func(t *testing.T) string { return applyOverlay(t, dir, components...) },
			func(t *testing.T) string { return applyOverlay(t, stack.Root(), components...) },
		},
	} {
		t.Run(name, func(t *testing.T) {
			cleanSlate(t)
			ns := newNamespace(t)
			old := way.install(t)
			require.NoError(t, errors.Join(cluster.AggregateRoles(t.Context()), cluster.AwaitPolicies(t.Context(), options)))
			ns.addService("shop", "app=shop")
			ns.create(stack.Ingress("shop", "app=shop"))
			ns.create(annotate(stack.Ingress("spread", "app=shop"), "strategy", "round-robin"))
			ns.createRoute(stack.HTTPRoute("shop", "app=shop"))
			pass := func(rendered, binary string) *execution {
				cmd := commandOf(t, podOf(t, rendered))
				cmd.Path, cmd.Args = binary, append(cmd.Args, "--watch-for=0", "--strict", "-o", "json", "-n", ns.name)
				return start(t, cmd).wait(0)
			}
			pass(old, filepath.Join(dir, "ingress-reconciler"))
			stored := func() string {
				return kubectl(t, "get", "ingresses,httproutes,services,endpointslices", "-n", ns.name, "-o", "yaml")
			}
			before := stored()

			rendered := way.upgrade(t)
			require.NoError(t, cluster.AggregateRoles(t.Context()))
			for _, check := range []string{"policies", "guard", "admission", "workload options", "workload permissions"} {
				diagnose(t, check, "ok: ")
			}
			result := pass(rendered, reconciler.Path)
			assert.Equal(t, 3, result.Summary["current"])
			assert.Empty(t, result.writes())
			assert.Equal(t, before, stored())
			assert.True(t, *podOf(t, rendered).Spec.SecurityContext.RunAsNonRoot)
		})
	}
}
