//go:build e2e

package commands

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
)

func TestOneDrainTakesABadReleaseOutOfFiftyRoutes(t *testing.T) {
	const routes = 50
	ns := suite.SetUp(t)
	tenant := ns.Tenant()
	ns.AddService("web-1", "app=web")
	require.NoError(t, suite.InParallel(routes, func(i int) error {
		_, err := ns.TryCreate(stack.Ingress(fmt.Sprint("site-", i), "app=web"))
		return err
	}))
	countOn := func(service string) int {
		return strings.Count(suite.Kubectl(t, "get", "-n", ns.Name, "ingresses", "-o", "jsonpath={..service.name}"), service)
	}
	release := func(service string) {
		require.NoError(t, suite.Cluster().NextSecond(t.Context()))
		ns.AddService(service, "app=web")
		suite.Eventually(t, "all routes on "+service, func() bool { return countOn(service) == routes })
	}
	defer suite.Watch(t, suite.Reconciler(), "-n", ns.Name).Stop()
	release("web-2")

	assert.Contains(t, suite.ByHand(t, tenant, 0, "drain", "web-2"), "is drained, and no route names it")
	assert.Equal(t, routes, countOn("web-1"))

	t.Log("an apply neither undrains the Service nor brings a route back")
	service := stack.Service("web-2", "app=web")
	service.APIVersion = "v1"
	service.Kind = "Service"
	applyFromGit(ns, service, "--server-side", "--force-conflicts")
	applyFromGit(ns, stack.Ingress("site-0", "app=web"))
	assert.Equal(t, "true", ns.Service("web-2").Labels[keys.DrainLabel()])
	assert.Equal(t, routes, countOn("web-1"))

	release("web-3")
	assert.Equal(t, []string{"successor web-1 web-3", "drain web-2 web-1", "successor web-1 web-2"}, causesOf(ns, "site-0"))

	t.Log("a pin wins, and drain says so")
	suite.ByHand(t, tenant, 0, "pin", "site-7", "--to=web-2")
	assert.Contains(t, suite.ByHand(t, tenant, 3, "drain", "web-2"), "Ingress "+ns.Name+"/site-7: path-0: it is pinned to that Service")
	suite.ByHand(t, tenant, 0, "undrain", "web-2")
	assert.Equal(t, map[string]string{"app": "web"}, ns.Service("web-2").Labels)
}
