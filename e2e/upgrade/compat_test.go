//go:build e2e && ship

package upgrade

import (
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	"github.com/myorg/ingress-reconciler/selector/route"
)

func TestShipReleasedFlagsStillExist(t *testing.T) {
	_, released := release(t, lastRelease)
	flag := regexp.MustCompile(`(?m)^ {2,6}((?:-\w, )?--[\w-]+)(?: (\S+))?`)
	var gone []string
	for _, command := range []string{"", "explain", "check", "doctor", "adopt", "policy", "status", "pin", "unpin", "undo", "pause", "resume", "history", "wait"} {
		flags := func(binary stack.Reconciler) map[string][]string {
			values := map[string][]string{}
			for _, match := range flag.FindAllStringSubmatch(suite.Output(t, binary.Command(t.Context(), strings.Fields(command+" --help")...)), -1) {
				values[match[1]] = strings.Split(match[2], "|")
			}
			return values
		}
		before, now := flags(released), flags(suite.Binary(t))
		require.NotEmpty(t, before)
		for name, values := range before {
			if now[name] == nil {
				gone = append(gone, command+" "+name)
				continue
			}
			assert.Subset(t, now[name], values, "%s %s", command, name)
		}
	}
	assert.Empty(t, gone)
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
		schema := suite.ReadFile(t, filepath.Join(root, "manifests", "chart", "values.schema.json"))
		return slices.DeleteFunc(keyPaths([]byte(schema), ""), func(path string) bool { return !regexp.MustCompile(`^(\.properties\.\w+)+$`).MatchString(path) })
	}
	require.Contains(t, values(dir), ".properties.policy.properties.flavor")
	assert.Subset(t, values(stack.Root()), values(dir))
	suite.Helm(t, "template", suite.InRoot("manifests", "chart"), suite.WithImage, "-f", filepath.Join(dir, "manifests", "chart", "values.yaml"))

	// Only the empty default of this one is left. The refusal tells whoever used it.
	cached := suite.HelmCommand(t, "template", suite.InRoot("manifests", "chart"), suite.WithImage, "--set=policy.cacheNamespaces={a}")
	assert.Contains(t, suite.Start(t, cached).Wait(1).Stderr.String(), "cacheNamespaces")
}

// traffic returns all that decides where requests go: the routes without their records, and the Services and slices whole.
func traffic(ns suite.Namespace) string {
	const routes = `jsonpath={range .items[*]}{.kind} {.metadata.name} {.metadata.generation} {.spec}{"\n"}{end}`
	return suite.Kubectl(ns.T, "get", "ingresses,httproutes", "-n", ns.Name, "-o", routes) +
		suite.Kubectl(ns.T, "get", "services,endpointslices", "-n", ns.Name, "-o", "yaml")
}

func TestShipWhatTheReleaseStoredAndPrintedStillHolds(t *testing.T) {
	for _, commit := range releases {
		t.Run(commit, func(t *testing.T) { testWhatWasStoredAndPrinted(t, commit) })
	}
}

func testWhatWasStoredAndPrinted(t *testing.T, commit string) {
	ns, other := suite.WithBridges(t), suite.NewNamespace(t)
	suite.Allow(t, "httproutes")
	features := []string{"--bridges", "--httproutes"}
	options := stack.AllPolicies()
	options.GatewayRoutes = []route.Kind{route.HTTPRoute}
	released := useRelease(t, commit, options, features...)

	other.ConsentTo(ns.Name)
	other.AddService("far", "app=web")
	ns.AddService("stable", "app=web,track=stable")
	ns.AddService("canary", "app=web,track=canary")
	ns.AddExternal("external", "app=db", "db.example.com")
	ns.AddStale("stamped")
	ns.Create(suite.RoundRobin("web"))
	ns.Create(suite.RoundRobin("db"))
	ns.Create(suite.Annotate(stack.Ingress("far", "app=web"), "namespace", other.Name, "strategy", "sticky"))
	ns.CreateRoute(suite.Annotate(stack.HTTPRoute("one", "app=web"), "strategy", "newest"))
	ns.CreateRoute(suite.Annotate(stack.HTTPRoute("spread", "app=web"), "strategy", "round-robin"))
	ns.CreateRoute(suite.Annotate(stack.HTTPRoute("weighted", "app=web"), "strategy", "weighted", "weights", "track=stable:90,track=canary:10"))
	ns.CreateRoute(suite.Annotate(stack.HTTPRoute("far", "app=web"), "namespace", other.Name))
	ns.Create(suite.PlainIngress("plain", "stable"))
	other.AddUnresolved("dead")

	admin := "--kubeconfig=" + suite.Cluster().Kubeconfig
	jsonKeys := func(binary stack.Reconciler) (paths []string) {
		for _, args := range [][]string{
			suite.PushFlags(t, features...), {"explain", ns.Name + "/stamped", admin}, {"adopt", ns.Name + "/plain", admin}, {"doctor", admin},
			{"check", "-f", suite.InRoot("manifests", "examples")},
		} {
			// Some of these find problems, and exit 1 or 3.
			report, _ := binary.Command(t.Context(), append(args, "-o", "json")...).Output()
			require.True(t, json.Valid(report), args)
			paths = append(paths, keyPaths(report, args[0])...)
		}
		// What adopt proposes is data, not a key of its format.
		return slices.DeleteFunc(paths, func(path string) bool { return strings.HasPrefix(path, "adopt.annotations.") })
	}
	releasedKeys, releasedSeries := jsonKeys(released), suite.Pushed(t)
	before := traffic(ns)

	suite.UsePolicies(t, stack.AllPolicies())
	flags := append([]string{"-n", ns.Name, "--strict"}, features...)
	result := suite.Run(t, 0, flags...)
	assert.Equal(t, 8, result.Summary["current"])
	assert.ElementsMatch(t, []string{"patch ingresses", "patch httproutes"}, result.Writes(), "the two with no strategy get a home")
	assert.Empty(t, suite.Run(t, 0, flags...).Writes())
	suite.Kubectl(t, "patch", "-f", suite.WriteFile(t, "routes.yaml", suite.Kubectl(t, "get", "ingresses,httproutes", "-n", ns.Name, "-o", "yaml")), "--type=merge", "--patch={}")
	assert.Equal(t, before, traffic(ns), "the policies must leave them where they are")
	assert.Empty(t, suite.Run(t, 0, flags...).Writes())

	assert.Subset(t, jsonKeys(suite.Reconciler()), releasedKeys)
	assert.Subset(t, slices.Collect(maps.Keys(suite.Pushed(t))), slices.Collect(maps.Keys(releasedSeries)))
	assert.Equal(t, releasedSeries["total"]+1, suite.Pushed(t)["total"])
}

func TestShipInstallOfTheReleaseUpgrades(t *testing.T) {
	dir, _ := release(t, lastRelease)
	options := stack.Policies(route.CEL)
	options.Bridges = true
	options.GatewayRoutes = []route.Kind{route.HTTPRoute}
	components := []string{"bridges", "httproutes", "monitoring", "network-policy"}
	for name, way := range map[string]struct{ install, upgrade func(*testing.T) string }{
		"Helm": {
			func(t *testing.T) string {
				return suite.InstallChart(t, dir, "--set=bridges=true,httproutes=true,policy.placeholderGuard=true,monitoring.enabled=true,networkPolicy.enabled=true")
			},
			func(t *testing.T) string {
				// This brings none of the new chart's defaults.
				suite.Helm(t, "upgrade", "ingress-reconciler", suite.InRoot("manifests", "chart"), "-n", "ingress-reconciler", "--reuse-values")
				return suite.Helm(t, "get", "manifest", "ingress-reconciler", "-n", "ingress-reconciler")
			},
		},
		"Helm, to the new defaults": {
			func(t *testing.T) string { return suite.InstallChart(t, dir, "--set=bridges=true,httproutes=true") },
			func(t *testing.T) string {
				suite.Helm(t, "upgrade", "ingress-reconciler", suite.InRoot("manifests", "chart"), "-n", "ingress-reconciler", "--reset-then-reuse-values")
				rendered := suite.Helm(t, "get", "manifest", "ingress-reconciler", "-n", "ingress-reconciler")
				assert.Contains(t, rendered, "--watch-for=75s")
				return rendered
			},
		},
		"Kustomize": {
			func(t *testing.T) string { return suite.ApplyOverlay(t, dir, components...) },
			func(t *testing.T) string { return suite.ApplyOverlay(t, stack.Root(), components...) },
		},
	} {
		t.Run(name, func(t *testing.T) {
			suite.CleanSlate(t)
			ns := suite.NewNamespace(t)
			old := way.install(t)
			require.NoError(t, errors.Join(suite.Cluster().AggregateRoles(t.Context()), suite.Cluster().AwaitPolicies(t.Context(), options)))
			ns.AddService("shop", "app=shop")
			ns.Create(stack.Ingress("shop", "app=shop"))
			ns.Create(suite.Annotate(stack.Ingress("spread", "app=shop"), "strategy", "round-robin"))
			ns.CreateRoute(stack.HTTPRoute("shop", "app=shop"))
			pass := func(rendered, binary string) *suite.Execution {
				cmd := suite.CommandOf(t, suite.PodOf(t, rendered))
				cmd.Path, cmd.Args = binary, append(cmd.Args, "--watch-for=0", "--strict", "-o", "json", "-n", ns.Name)
				return suite.Start(t, cmd).Wait(0)
			}
			pass(old, filepath.Join(dir, "ingress-reconciler"))
			before := traffic(ns)

			rendered := way.upgrade(t)
			require.NoError(t, suite.Cluster().AggregateRoles(t.Context()))
			for _, check := range []string{"policies", "guard", "admission", "workload options", "workload permissions"} {
				suite.Diagnose(t, check, "ok: ")
			}
			suite.Diagnose(t, "probes", "ok: they get through")
			result := pass(rendered, suite.Reconciler().Path)
			assert.Equal(t, 3, result.Summary["current"])
			assert.ElementsMatch(t, []string{"patch ingresses", "patch httproutes"}, result.Writes(), "the two with no strategy get a home")
			assert.Empty(t, pass(rendered, suite.Reconciler().Path).Writes())
			assert.Equal(t, before, traffic(ns))
			assert.True(t, *suite.PodOf(t, rendered).Spec.SecurityContext.RunAsNonRoot)
		})
	}
}
