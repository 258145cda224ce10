//go:build e2e && ship

package install

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	"github.com/myorg/ingress-reconciler/policy"
)

// awaitRepairEvents returns once a pass has nothing left that a signal could cut short.
func awaitRepairEvents(n suite.Namespace, count int) {
	suite.Eventually(n.T, "the Events of the repairs", func() bool { return len(n.Events("BackendUpdated")) >= count })
}

func requireWorkloadRepairs(t *testing.T, rendered string, options policy.Options, ns suite.Namespace) {
	pod := suite.PodOf(t, rendered)
	pods := suite.Cluster().Client.CoreV1().Pods(pod.Namespace)
	_, err := pods.Create(t.Context(), pod, suite.DryCreate)
	require.NoError(t, err)
	lax := pod.DeepCopy()
	lax.Spec.SecurityContext = nil
	_, err = pods.Create(t.Context(), lax, suite.DryCreate)
	require.ErrorContains(t, err, `PodSecurity "restricted`, "the namespace must enforce what the pod passes")

	options.Namespaces = []string{ns.Name}
	require.NoError(t, suite.Cluster().AggregateRoles(t.Context()))
	require.NoError(t, suite.Cluster().AwaitPolicies(t.Context(), options))
	for _, verb := range []string{"list", "get"} {
		require.NoError(t, suite.Cluster().AwaitAccess(t.Context(), "system:serviceaccount:"+pod.Namespace+":"+pod.Spec.ServiceAccountName,
			authorizationv1.ResourceAttributes{Namespace: ns.Name, Verb: verb, Resource: "services"}, true))
	}

	ns.AddService("web-1", "app=web")
	ingress := stack.Ingress("web", "")
	ingress.Annotations[options.Prefix+"/backend-match-labels"] = "app=web"
	ns.Create(ingress)
	repairs := 1
	withGateway := len(options.Kinds()) > 1
	if withGateway {
		route := stack.HTTPRoute("web", "")
		route.Annotations = ingress.Annotations
		ns.CreateRoute(route)
		repairs++
	}
	if options.Bridges {
		require.Contains(t, fmt.Sprint(pod.Spec.Containers[0].Args), "--watch")
		ns.Create(suite.Annotate(stack.Ingress("spread", "app=web"), "strategy", "round-robin"))
		repairs++
	}
	ns.ReplaceService("web-1", "web-2", "app=web")

	running := suite.Start(t, suite.CommandOf(t, pod))
	assert.Contains(t, running.Cmd.Env, probesOn.Name+"="+probesOn.Value)
	awaitRepairs := func(name string) {
		ns.AwaitBackend("web", name)
		if withGateway {
			suite.Eventually(t, "the HTTPRoute repaired", func() bool { return ns.Refs("web") == name })
		}
		if options.Bridges {
			ns.AwaitEndpoints("spread", ns.Addresses(name))
		}
	}
	awaitRepairs("web-2")
	awaitRepairEvents(ns, repairs)
	if strings.Contains(fmt.Sprint(pod.Spec.Containers[0].Args), "--watch") {
		ns.ReplaceService("web-2", "web-3", "app=web")
		awaitRepairs("web-3")
		require.NoError(t, running.Cmd.Process.Signal(syscall.SIGTERM))
	}
	assert.Contains(t, running.Wait(0).Stdout.String(), fmt.Sprint(repairs, " annotated"))
	assert.Contains(t, running.Stdout.String(), " repaired")
	assert.NotContains(t, running.Stderr.String(), "Could not")
	assert.Equal(t, slices.Contains(running.Cmd.Args, "--push-job"), len(suite.Pushed(t)) > 0)
	suite.Kubectl(t, "delete", "services,endpointslices,events", "-n", ns.Name, "--all")
}
