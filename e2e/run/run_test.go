//go:build e2e

package run

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector/route"
)

func TestRunRepairsOnlyWhatIsStale(t *testing.T) {
	ns := suite.SetUp(t)
	ns.AddStale("web")
	ns.AddService("api", "app=api")
	current, plain := ns.Create(stack.Ingress("api", "app=api")), ns.Create(suite.PlainIngress("plain", "api"))

	first := suite.Run(t, 0)
	assert.Equal(t, []report.Result{
		{
			Kind: "Ingress", Namespace: ns.Name, Name: "api", Outcome: "current",
			Backends: []report.Backend{{Slot: "path-0", Selector: "app=api", From: "api", To: "api"}},
		},
		{
			Kind: "Ingress", Namespace: ns.Name, Name: "web", Outcome: "repaired", Reason: "path-0: web-old -> web-new",
			Backends: []report.Backend{{Slot: "path-0", Selector: "app=web", From: "web-old", To: "web-new"}},
		},
	}, first.Results)
	assert.Equal(t, []string{"patch ingresses", "create events"}, first.Writes())
	assert.Equal(t, current.ResourceVersion, ns.Get("api").ResourceVersion)
	assert.Equal(t, plain, ns.Get("plain"))
	require.Len(t, ns.Events("BackendUpdated"), 1)

	repaired := ns.Get("web")
	assert.Equal(t, "web-new", stack.Backend(repaired))
	_, err := time.Parse(time.RFC3339, repaired.Annotations["myorg.io/reconcile-timestamp"])
	require.NoError(t, err)
	owned := map[string]string{}
	for _, entry := range repaired.ManagedFields {
		owned[entry.Manager] = entry.FieldsV1.String()
	}
	assert.Contains(t, owned["ingress-reconciler"], "reconcile-timestamp")
	assert.NotContains(t, owned["ingress-reconciler"], "f:spec", "a stamp must take no ownership of the spec")

	second := suite.Run(t, 0, "--strict", "-o", "table")
	assert.Equal(t, "2 annotated: 2 current\n", second.Stdout.String())
	assert.Empty(t, second.Writes())
}

func TestServiceInAnotherNamespaceIsNeverChosen(t *testing.T) {
	ns, other := suite.SetUp(t), suite.NewNamespace(t)
	other.AddService("a-foreign", "app=web")
	_, err := ns.TryCreate(stack.Ingress("web", "app=web"))
	require.ErrorContains(t, err, "matches no Service")

	ns.AddUnresolved("web")
	assert.Equal(t, map[string]string{"web": "unresolved"}, suite.Run(t, 0).Outcomes())
	assert.Equal(t, "web-old", ns.Backend("web"))
}

func TestDryRunsWriteAndPushNothing(t *testing.T) {
	ns := suite.SetUp(t)
	ns.AddStale("web")
	ns.AddUnresolved("db")
	before := ns.Get("web")
	for _, flag := range []string{"--dry-run", "--dry-run=client"} {
		dry := suite.Run(t, 0, suite.PushFlags(t, flag)...)
		assert.Equal(t, map[string]string{"web": "stale", "db": "unresolved"}, dry.Outcomes())
		assert.Empty(t, dry.Writes())
		suite.Run(t, 3, flag, "--strict")
	}
	assert.Equal(t, before, ns.Get("web"))
	assert.Empty(t, suite.Pushed(t))
}

func TestMissingPolicyIsNotASuccess(t *testing.T) {
	ns := suite.SetUp(t)
	ns.AddStale("web")
	suite.UsePolicies(t)

	assert.Equal(t, map[string]string{"web": "stale"}, suite.Run(t, 0, "--dry-run=client").Outcomes())
	assert.Equal(t, map[string]string{"web": "not-mutated"}, suite.Run(t, 1, "--dry-run").Outcomes())
	result := suite.Run(t, 1, suite.PushFlags(t, "--direct-writes=false")...).Results[0]
	assert.Equal(t, report.NotMutated, result.Outcome)
	assert.Contains(t, result.Reason, "the Kyverno policy is missing")
	assert.Len(t, ns.Events("BackendNotMutated"), 1)
	assert.Subset(t, suite.Pushed(t), map[string]float64{"last_run_success": 0, "errors_total": 1, "dangling_backends": 1})
}

func TestTenantsProblemsDoNotFailTheRun(t *testing.T) {
	suite.UsePolicies(t)
	ns := suite.NewNamespace(t)
	ns.Create(stack.Ingress("invalid", "app: web"))
	suite.UsePolicies(t, stack.Policies(route.CEL))
	ns.AddUnresolved("unresolved")
	waiting := stack.Ingress("waiting", "app=late")
	waiting.Annotations[stack.Key("on-no-match")] = "wait"
	ns.Create(waiting)

	// The annotations are so large that the stamp no longer fits.
	ns.AddService("full-old", "app=full")
	full := stack.Ingress("full", "app=full")
	full.Annotations["x"] = strings.Repeat("x", 256*1024-250)
	ns.Create(full)
	ns.ReplaceService("full-old", "full-new", "app=full")

	ns.AddStale("deleting")
	ns.Patch("deleting", `{"metadata":{"finalizers":["example.com/hold"]}}`)
	require.NoError(t, suite.Cluster().Client.NetworkingV1().Ingresses(ns.Name).Delete(t.Context(), "deleting", metav1.DeleteOptions{}))
	defer ns.Patch("deleting", `{"metadata":{"finalizers":null}}`)
	suite.UseNamespace(t, "kube-system").Create(stack.Ingress("system", "app=none"))

	ns.AddService("half-old", "app=half")
	ns.AddService("other", "app=other")
	half := stack.Ingress("half", "app=half")
	half.Spec.DefaultBackend = new(stack.Path("", "placeholder").Backend)
	half.Annotations[stack.Key("match-labels-default")] = "app=other"
	ns.Create(half)
	ns.ReplaceService("half-old", "half-new", "app=half")
	ns.DeleteService("other")

	want := map[string]string{
		"invalid": "invalid", "unresolved": "unresolved", "waiting": "waiting", "full": "refused",
		"deleting": "skipped", "system": "skipped", "half": "unresolved",
	}
	assert.Equal(t, want, suite.Run(t, 0, suite.PushFlags(t)...).Outcomes())
	assert.Equal(t, "half-new", ns.Backend("half"), "the other slots of an unresolved Ingress are repaired")
	assert.Subset(t, suite.Pushed(t), map[string]float64{"last_run_success": 1, "dangling_backends": 3})
	assert.Equal(t, want, suite.Run(t, 3, "--strict").Outcomes())
	assert.Equal(t, map[string]string{"system": "unresolved"}, suite.Run(t, 0, "-n", "kube-system").Outcomes())

	events := ns.Events("BackendAnnotationsInvalid")
	require.Len(t, events, 1, "a lasting problem has one Event")
	assert.EqualValues(t, 2, events[0].Count)
	assert.Equal(t, corev1.EventTypeWarning, events[0].Type)
}

func TestScopeFlagsNarrowTheRun(t *testing.T) {
	a, b := suite.SetUp(t), suite.NewNamespace(t)
	a.AddService("web", "app=web")
	b.AddService("web", "app=web")
	labelled, classed, legacy := stack.Ingress("labelled", "app=web"), stack.Ingress("classed", "app=web"), stack.Ingress("legacy", "app=web")
	labelled.Labels = map[string]string{"team": "a"}
	classed.Spec.IngressClassName = new("traefik")
	legacy.Annotations["kubernetes.io/ingress.class"] = "traefik"
	a.Create(labelled)
	a.Create(classed)
	b.Create(legacy)

	for flags, want := range map[string]map[string]string{
		"-n " + b.Name + " -n " + b.Name: {"legacy": "current"},
		"--exclude-namespace " + b.Name:  {"labelled": "current", "classed": "current"},
		"-l team=a":                      {"labelled": "current"},
		"--ingress-class traefik":        {"classed": "current", "legacy": "current"},
		"--annotation-prefix other.io":   {},
	} {
		assert.Equal(t, want, suite.Run(t, 0, strings.Fields(flags)...).Outcomes(), flags)
	}
}

func TestMaxPatchesDefersTheRest(t *testing.T) {
	ns := suite.SetUp(t)
	for i := range 7 {
		ns.AddStale(fmt.Sprint("web", i))
	}
	assert.Subset(t, suite.Run(t, 0, "--max-patches", "3").Summary, map[string]int{"repaired": 3, "deferred": 4})
	assert.Subset(t, suite.Run(t, 3, "--max-patches", "3", "--strict").Summary, map[string]int{"current": 3, "repaired": 3, "deferred": 1})
}

func TestNamespacedRightsAreEnough(t *testing.T) {
	ns, other := suite.SetUp(t), suite.NewNamespace(t)
	ns.AddStale("web")
	kubeconfig := ns.Account()
	assert.Equal(t, map[string]string{"web": "repaired"}, suite.Run(t, 0, "--kubeconfig", kubeconfig, "-n", ns.Name).Outcomes())

	ns.ReplaceService("web-new", "web-newer", "app=web")
	partial := suite.Run(t, 1, "--kubeconfig", kubeconfig, "-n", other.Name, "-n", ns.Name)
	assert.Equal(t, map[string]string{"web": "repaired"}, partial.Outcomes(), "one forbidden namespace must not stop the others")
	assert.Contains(t, partial.Stderr.String(), "in namespace "+other.Name)
}

func TestSetUpMistakesGiveOneLine(t *testing.T) {
	nowhere, wrongToken := rest.CopyConfig(suite.Reconciler().Config), rest.CopyConfig(suite.Reconciler().Config)
	address, _ := stack.FreeAddress()
	nowhere.Host, wrongToken.BearerToken = "https://"+address, "wrong"
	for name, c := range map[string]struct {
		args []string
		code int
		says string
	}{
		"no cluster":         {[]string{"--kubeconfig", suite.WriteFile(t, "empty", "")}, 1, "no cluster is configured"},
		"nothing listens":    {[]string{"--kubeconfig", suite.WriteKubeconfig(t, nowhere)}, 1, "connection refused"},
		"missing kubeconfig": {[]string{"--kubeconfig", filepath.Join(t.TempDir(), "none")}, 1, "no such file"},
		"broken kubeconfig":  {[]string{"--kubeconfig", suite.WriteFile(t, "broken", "a: [")}, 1, "read the kubeconfig"},
		"unknown context":    {[]string{"--context", "other"}, 1, `context \"other\" does not exist`},
		"wrong token":        {[]string{"--kubeconfig", suite.WriteKubeconfig(t, wrongToken)}, 1, "Unauthorized"},
		"missing RBAC":       {[]string{"--kubeconfig", suite.Cluster().Kubeconfig, "--as", "nobody"}, 1, `User \"nobody\" cannot list`},
		"wrong flag":         {[]string{"--dryrun"}, 2, "unknown flag: --dryrun"},
	} {
		t.Run(name, func(t *testing.T) { assert.Contains(t, suite.Run(t, c.code, c.args...).OneLine(), c.says) })
	}
}
