//go:build e2e && ship

package node

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/internal/node"
	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// app is a route with one annotation, which serves a load from a Deployment and its Service.
type app struct {
	suite.Namespace
	load *suite.Load
}

// version says how the pods of a Deployment behave. All of them drain for 4 s.
type version struct {
	// start is how long they refuse connections.
	start string
	// unprobed pods are ready from birth, as the endpoints of KubeVirt's Services are.
	unprobed bool
	// labels are those that its Service has beside app=shop.
	labels map[string]string
}

// newApp starts on the named Service, which has these labels beside app=shop.
func newApp(t *testing.T, first string, labels map[string]string) app {
	a := app{Namespace: suite.NewNamespace(t)}
	t.Cleanup(func() { assert.NoError(t, suite.Cluster().DeleteNamespace(suite.CleanupContext(t), a.Name)) })
	a.deploy(first, version{start: "0s", labels: labels})
	a.Create(stack.Ingress(a.Name, "app=shop"))
	a.kubectl("rollout", "status", "deployment/"+first, "--timeout=2m")
	suite.AwaitAnswer(t, a.Name, first)
	a.load = suite.StartLoad(t, a.Name)
	// Creation times are in whole seconds.
	a.load.Phase(2)
	return a
}

func (a app) kubectl(args ...string) { suite.Kubectl(a.T, append(args, "-n", a.Name)...) }

// deploy makes a Deployment, and a Service of the same name.
func (a app) deploy(name string, v version) {
	probe := "{tcpSocket: {port: 8080}, periodSeconds: 1}"
	if v.unprobed {
		probe = "null"
	}
	serviceLabels := map[string]string{"app": "shop"}
	maps.Copy(serviceLabels, v.labels)
	labels, err := json.Marshal(serviceLabels)
	require.NoError(a.T, err)
	a.kubectl("apply", "-f", suite.WriteFile(a.T, name+".yaml", fmt.Sprintf(`
apiVersion: v1
kind: Service
metadata: {name: %[1]s, labels: %[5]s}
spec: {selector: {version: %[1]s}, ports: [{name: http, port: 80, targetPort: 8080}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s}
spec:
  replicas: 2
  selector: {matchLabels: {version: %[1]s}}
  template:
    metadata: {labels: {version: %[1]s}}
    spec:
      automountServiceAccountToken: false
      containers:
        - {name: app, image: %[2]q, args: [-name=%[1]s, -start=%[3]s, -drain=4s], readinessProbe: %[4]s}`, name, node.AppImage, v.start, probe, labels)))
}

// remove deletes a Deployment, and its Service once the pods are gone.
func (a app) remove(name string) {
	a.kubectl("delete", "deployment/"+name, "--cascade=foreground")
	a.kubectl("delete", "service/"+name)
}

// crash has the pods of a Deployment stop listening, with no warning to the cluster.
func (a app) crash(name string) {
	addresses := suite.Kubectl(a.T, "get", "pods", "-n", a.Name, "-l", "version="+name, "-o", "jsonpath={.items[*].status.podIP}")
	for address := range strings.FieldsSeq(addresses) {
		_, _ = stack.Fetch(a.T.Context(), http.DefaultClient, "http://"+address+":8080/crash") // It gives no answer.
	}
}

// wait runs the command of that name, and returns its output.
func (a app) wait(code int, args ...string) string {
	return suite.AsAdmin(a.T, code, append([]string{"wait", "-n", a.Name, a.Name, "--from=blue"}, args...)...)
}

// rollsOut replaces blue by green as docs/rollout.md says to.
func rollsOut(green version) func(app) {
	return func(a app) {
		a.deploy("green", green)
		a.wait(0)
		a.remove("blue")
		a.load.Phase(3)
		a.load.RequireOnly("blue", "green")
	}
}

// web-new is no successor of web-old, so only the drain moves the route.
func testCreateDrainDeleteLosesNoRequest(t *testing.T) {
	a := newApp(t, "web-old", nil)
	a.deploy("web-new", version{start: "5s"})
	assert.Contains(t, suite.AsAdmin(t, 0, "drain", a.Name+"/web-old", "--timeout=2m"), "no route names it")
	a.remove("web-old")
	a.load.Phase(3)
	a.load.RequireOnly("web-old", "web-new")
}

func testARolloutWithoutKyvernoLosesNoRequest(t *testing.T) {
	a := newApp(t, "blue", nil)
	suite.StopKyverno(t, route.CEL)
	rollsOut(version{start: "0s"})(a)
	events := a.Events("BackendUpdated")
	require.Len(t, events, 1)
	assert.Contains(t, events[0].Message, "Kyverno is down")
}

// chartLabels are those that helm create gives a Service.
func chartLabels(instance, chartVersion string) map[string]string {
	return map[string]string{
		"app.kubernetes.io/name":       "shop",
		"app.kubernetes.io/instance":   instance,
		"app.kubernetes.io/managed-by": "Helm",
		"app.kubernetes.io/version":    chartVersion,
		"helm.sh/chart":                "shop-" + chartVersion,
	}
}

// rollsOutBesideAPreview has a preview with the lowest name and the next version's labels, which is ready before green is.
func rollsOutBesideAPreview(a app) {
	a.deploy("a-preview", version{start: "0s", labels: chartLabels("pr-7", "1.1.0")})
	a.kubectl("rollout", "status", "deployment/a-preview", "--timeout=2m")
	a.load.Phase(3)
	rollsOut(version{start: "5s", labels: chartLabels("shop", "1.1.0")})(a)
	assert.Empty(a.T, a.Events("BackendAwayFromHome"))
}

func neverGetsReady(a app) {
	a.deploy("green", version{start: "1h"})
	assert.Contains(a.T, a.wait(3, "--timeout=15s"), "it is to move to green, which is not ready yet")
	a.kubectl("delete", "deployment/green", "service/green")
	a.load.Phase(3)
	a.load.RequireOnly("blue")
}

// diesAfterTheMove logs the figure that docs/rollout.md quotes.
func diesAfterTheMove(a app) {
	a.deploy("green", version{start: "0s"})
	a.wait(0)
	suite.AwaitAnswer(a.T, a.Name, "green")
	a.load.Phase(5)
	before := len(a.load.Seen())
	a.crash("green")
	suite.Eventually(a.T, "an answer from blue again", func() bool { return slices.Contains(a.load.Seen()[before:], "blue") })
	a.load.Phase(3)
	since := a.load.Seen()[before:]
	answered := slices.DeleteFunc(slices.Clone(since), func(answer string) bool { return answer != "blue" && answer != "green" })
	a.T.Logf("%d requests failed, at 25 a second", len(since)-len(answered))
	assert.Equal(a.T, "blue", a.Backend(a.Name))
}

var rollouts = map[string]struct {
	// labels are those of blue.
	labels map[string]string
	play   func(app)
}{
	"blue to green":                           {play: rollsOut(version{start: "0s"})},
	"a successor whose pods start slowly":     {play: rollsOut(version{start: "10s"})},
	"one that is ready and refuses at first":  {play: rollsOut(version{start: "10s", unprobed: true})},
	"one that never gets ready":               {play: neverGetsReady},
	"one that dies after the move is rescued": {play: diesAfterTheMove},
	"a chart's next version beside a preview": {labels: chartLabels("shop", "1.0.0"), play: rollsOutBesideAPreview},
}
