//go:build e2e

package faults

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
)

func TestChurnEndsWithEveryIngressRight(t *testing.T) { churn(t, suite.Reconciler()) }

// churn replaces, relabels and deletes Services at random while the binary watches.
func churn(t *testing.T, binary stack.Reconciler) {
	const apps, steps = 6, 150
	namespaces := []suite.Namespace{suite.SetUp(t), suite.NewNamespace(t), suite.NewNamespace(t)}
	// services holds the app label of each Service, by namespace and name.
	services := map[suite.Namespace]map[string]string{}
	for _, ns := range namespaces {
		services[ns] = map[string]string{}
		for app := range apps {
			name := fmt.Sprint("app", app)
			ns.AddService(name, "app="+name)
			ns.Create(suite.Annotate(stack.Ingress(name, "app="+name), "strategy", "first"))
			services[ns][name] = name
		}
	}
	w := suite.Watch(t, binary)

	random := rand.New(rand.NewPCG(*suite.Seed, 0))
	for step := range steps {
		ns := namespaces[random.IntN(len(namespaces))]
		app, fresh := fmt.Sprint("app", random.IntN(apps)), fmt.Sprintf("s%03d-%d", random.IntN(1000), step)
		names := slices.Sorted(maps.Keys(services[ns]))
		victim := names[random.IntN(len(names))]
		switch kind := random.IntN(4); {
		case kind == 0:
			ns.ReplaceService(victim, fresh, "app="+services[ns][victim])
			services[ns][fresh] = services[ns][victim]
			delete(services[ns], victim)
		case kind == 1:
			require.NoError(t, suite.PatchService(t.Context(), ns.Name, victim, `{"metadata":{"labels":{"app":"`+app+`"}}}`))
			services[ns][victim] = app
		case kind == 2 && len(names) > 1:
			ns.DeleteService(victim)
			delete(services[ns], victim)
		default:
			ns.AddService(fresh, "app="+app)
			services[ns][fresh] = app
		}
		// The delay before the next change is a random number of round trips.
		for range random.IntN(30) {
			ns.Get("app0")
		}
	}

	// Every app gets a last resort, so each Ingress has one right answer.
	for _, ns := range namespaces {
		for app := range apps {
			name := fmt.Sprint("app", app)
			want := "z-" + name
			ns.AddService(want, "app="+name)
			for service, label := range services[ns] {
				if label == name {
					want = min(want, service)
				}
			}
			ns.AwaitBackend(name, want)
		}
	}
	suite.Eventually(t, "every Ingress reported right", func() bool {
		series := suite.Scrape(t, http.DefaultClient, w.URL, "")
		return int(series[`ingresses{outcome="repaired"}`]+series[`ingresses{outcome="current"}`]) == apps*len(namespaces)
	})

	// Each namespace is evaluated once more, and only its marker is stamped.
	settled := w.Stamps()
	for _, ns := range namespaces {
		ns.AddStale("marker")
		ns.AwaitBackend("marker", "marker-new")
	}
	result := w.Stop()
	assert.Equal(t, settled+len(namespaces), result.Stamps())
	assert.NotContains(t, result.Stderr.String(), `"not-mutated"`)
	assert.Empty(t, suite.Run(t, 0, "--strict").Writes())
}
