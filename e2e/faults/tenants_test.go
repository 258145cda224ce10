//go:build e2e

package faults

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
)

// These tests put a quiet tenant beside a loud one. `make bench` has the times.

func addHeadless(n suite.Namespace, count int, labels string) {
	n.T.Cleanup(func() {
		require.NoError(n.T, suite.Cluster().Dynamic.Resource(corev1.SchemeGroupVersion.WithResource("services")).Namespace(n.Name).
			DeleteCollection(suite.CleanupContext(n.T), metav1.DeleteOptions{}, metav1.ListOptions{}))
	})
	require.NoError(n.T, suite.InParallel(count, func(i int) error {
		_, err := suite.Cluster().Client.CoreV1().Services(n.Name).Create(n.T.Context(), stack.Headless(fmt.Sprint("many-", i), labels), metav1.CreateOptions{})
		return err
	}))
}

func TestRouteOverTheLookupLimitIsRefusedByTheRunAndByAdmission(t *testing.T) {
	loud, quiet := suite.SetUp(t), suite.NewNamespace(t)
	quiet.AddStale("web")
	ingress, labels := stack.ManySelectors("greedy", 32)
	loud.AddService("z", labels)
	loud.Create(ingress)
	// Twenty-five lookups then fetch the 5,000.
	addHeadless(loud, 199, labels)

	result := suite.Run(t, 0)
	assert.Equal(t, map[string]string{"greedy": "refused", "web": "repaired"}, result.Outcomes())
	assert.Equal(t, 1, result.Stamps())
	reason := result.Results[0].Reason + result.Results[1].Reason
	assert.Contains(t, reason, "the limit is 5000")

	requests := suite.Cluster().Requests()
	_, err := loud.TryPatch("greedy", `{"metadata":{"labels":{"a":"b"}}}`)
	require.ErrorContains(t, err, "no such key: lookup limit exceeded")
	assert.Contains(t, reason, strings.TrimSuffix(err.Error()[strings.LastIndex(err.Error(), "lookup limit"):], "]"))
	t.Log(err)
	assert.Len(t, suite.Lookups(t, requests), 25)

	// With exactly as many lookups as it takes to reach the limit, none is too many.
	fitting, _ := stack.ManySelectors("fitting", 25)
	_, err = loud.TryCreate(fitting)
	require.ErrorContains(t, err, "matches 200 Services, and none was chosen", "they are more than admission compares")
	for i := range fitting.Spec.Rules[0].HTTP.Paths {
		fitting.Spec.Rules[0].HTTP.Paths[i].Backend.Service.Name = "many-0"
	}
	assert.Equal(t, "many-0", stack.Backend(loud.Create(fitting)))
}

func TestSetOfOneValueIsFilteredByTheAPIServer(t *testing.T) {
	ns := suite.SetUp(t)
	ns.AddService("web", "app=web")
	requests := suite.Cluster().Requests()
	ns.Create(stack.Ingress("web", "app in ( web )"))
	require.NotEmpty(t, suite.Lookups(t, requests))
	for _, uri := range suite.Lookups(t, requests) {
		assert.Contains(t, uri, "labelSelector=app%3Dweb")
	}
}

func TestRivalThatKeepsChangingIsNeverNotMutated(t *testing.T) {
	ns := suite.SetUp(t)
	ns.AddService("rival", "app=other")
	ns.AddService("v0", "app=web")
	for i := range 20 {
		ns.Create(suite.Annotate(stack.Ingress(fmt.Sprint("web", i), "app=web"), "strategy", "unique"))
	}
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for i := 0; ctx.Err() == nil; i++ {
			_ = suite.PatchService(ctx, ns.Name, "rival", `{"metadata":{"labels":{"app":"`+[]string{"web", "other"}[i%2]+`"}}}`)
			// After a write, the API server answers a list at its next turn of 100 ms.
			_, _ = suite.Cluster().Client.CoreV1().Services(ns.Name).List(ctx, metav1.ListOptions{})
		}
	}()
	defer func() { stop(); <-stopped }()
	for i := range 10 {
		ns.ReplaceService(fmt.Sprint("v", i), fmt.Sprint("v", i+1), "app=web")
		assert.Zero(t, suite.Run(t, 0).Summary["not-mutated"])
	}
}

func TestStampsThatTimeOutFailAWatchAndSpareTheNeighbour(t *testing.T) {
	loud, quiet := suite.SetUp(t), suite.NewNamespace(t)
	for i := range 10 {
		loud.AddStale(fmt.Sprint("slow", i))
	}
	quiet.AddStale("web")
	stop, err := suite.Cluster().HangUpdates(t.Context(), loud.Name, "slow0", 1)
	defer func() { require.NoError(t, stop()) }()
	require.NoError(t, err)

	w := suite.Watch(t, suite.Reconciler(), suite.PushFlags(t)...)
	quiet.ReplaceService("web-new", "web-newer", "app=web")
	quiet.AwaitBackend("web", "web-newer")
	w.AwaitOutcome("failed", 10)
	require.NoError(t, w.Cmd.Process.Signal(syscall.SIGTERM))
	assert.Subset(t, w.Wait(1).Summary, map[string]int{"failed": 10, "repaired": 1})
	assert.Subset(t, suite.Pushed(t), map[string]float64{"last_run_success": 0, "dangling_backends": 10})
}

func TestWatchGoesOnWithoutANamespaceAndAKind(t *testing.T) {
	ns, broken := suite.SetUp(t), suite.NewNamespace(t)
	ns.AddStale("web")
	broken.AddStale("late")
	suite.Allow(t, "httproutes")
	require.NoError(t, suite.Cluster().RemoveCRD(t.Context(), "HTTPRoute"))
	var cured atomic.Bool
	proxy := suite.NewProxy(t, suite.On(func(r *http.Request) bool { return !cured.Load() && strings.Contains(r.URL.Path, broken.Name) }, suite.Answer(http.StatusForbidden)))
	running := suite.Begin(t, proxy.Flag, "--watch-for=1h", "--httproutes", "-n", broken.Name, "-n", ns.Name)
	ns.AwaitBackend("web", "web-new")
	ns.ReplaceService("web-new", "web-newer", "app=web")
	ns.AwaitBackend("web", "web-newer")
	cured.Store(true)
	broken.AwaitBackend("late", "late-new")
	require.NoError(t, running.Cmd.Process.Signal(syscall.SIGTERM))
	assert.Contains(t, running.Wait(1).Stderr.String(), "install the Gateway API CRDs")
}

func TestWatchReadsThePushgatewayAtItsStartAndEnd(t *testing.T) {
	ns := suite.SetUp(t)
	suite.Run(t, 0, suite.PushFlags(t)...)
	var reads atomic.Int32
	counting := gatewayProxy(t, suite.On(func(r *http.Request) bool { return r.Method == http.MethodGet && reads.Add(1) < 0 }, nil))
	w := suite.Watch(t, suite.Reconciler(), "--pushgateway-url", counting, "--push-job", t.Name())
	ns.AddUnresolved("web")
	suite.Eventually(t, "a second push", func() bool { return suite.Pushed(t)["dangling_backends"] == 1 })
	w.Stop()
	assert.GreaterOrEqual(t, suite.Pushed(t)["total"], 4.0)
	assert.EqualValues(t, 2, reads.Load())
}
