//go:build e2e

package e2e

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
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector"
)

func (n namespace) events(reason string) []corev1.Event {
	n.t.Helper()
	events, err := cluster.Client.CoreV1().Events(n.name).List(n.t.Context(), metav1.ListOptions{FieldSelector: "reason=" + reason})
	require.NoError(n.t, err)
	return events.Items
}

// addUnresolved leaves an Ingress whose Service is gone.
func (n namespace) addUnresolved(name string) {
	n.t.Helper()
	n.addStale(name)
	n.deleteService(name + "-new")
}

func TestRunRepairsOnlyWhatIsStale(t *testing.T) {
	ns := setUp(t)
	ns.addStale("web")
	ns.addService("api", "app=api")
	current, plain := ns.create(stack.Ingress("api", "app=api")), ns.create(plainIngress("plain", "api"))

	first := run(t, 0)
	assert.Equal(t, []report.Result{
		{
			Kind: "Ingress", Namespace: ns.name, Name: "api", Outcome: "current",
			Backends: []report.Backend{{Slot: "path-0", Selector: "app=api", From: "api", To: "api"}},
		},
		{
			Kind: "Ingress", Namespace: ns.name, Name: "web", Outcome: "repaired", Reason: "path-0: web-old -> web-new",
			Backends: []report.Backend{{Slot: "path-0", Selector: "app=web", From: "web-old", To: "web-new"}},
		},
	}, first.Results)
	assert.Equal(t, []string{"patch ingresses", "create events"}, first.writes())
	assert.Equal(t, current.ResourceVersion, ns.get("api").ResourceVersion)
	assert.Equal(t, plain, ns.get("plain"))
	require.Len(t, ns.events("BackendUpdated"), 1)

	repaired := ns.get("web")
	assert.Equal(t, "web-new", stack.Backend(repaired))
	_, err := time.Parse(time.RFC3339, repaired.Annotations["myorg.io/reconcile-timestamp"])
	require.NoError(t, err)
	owned := map[string]string{}
	for _, entry := range repaired.ManagedFields {
		owned[entry.Manager] = entry.FieldsV1.String()
	}
	assert.Contains(t, owned["ingress-reconciler"], "reconcile-timestamp")
	assert.NotContains(t, owned["ingress-reconciler"], "f:spec", "a stamp must take no ownership of the spec")

	second := run(t, 0, "--strict", "-o", "table")
	assert.Equal(t, "2 annotated: 2 current\n", second.stdout.String())
	assert.Empty(t, second.writes())
}

func TestServiceInAnotherNamespaceIsNeverChosen(t *testing.T) {
	ns, other := setUp(t), newNamespace(t)
	other.addService("a-foreign", "app=web")
	_, err := ns.tryCreate(stack.Ingress("web", "app=web"))
	require.ErrorContains(t, err, "matches no Service")

	ns.addUnresolved("web")
	assert.Equal(t, map[string]string{"web": "unresolved"}, run(t, 0).outcomes())
	assert.Equal(t, "web-old", ns.backend("web"))
}

func TestDryRunsWriteAndPushNothing(t *testing.T) {
	ns := setUp(t)
	ns.addStale("web")
	ns.addUnresolved("db")
	before := ns.get("web")
	for _, flag := range []string{"--dry-run", "--dry-run=client"} {
		dry := run(t, 0, pushFlags(t, flag)...)
		assert.Equal(t, map[string]string{"web": "stale", "db": "unresolved"}, dry.outcomes())
		assert.Empty(t, dry.writes())
		run(t, 3, flag, "--strict")
	}
	assert.Equal(t, before, ns.get("web"))
	assert.Empty(t, pushed(t))
}

func TestMissingPolicyIsNotASuccess(t *testing.T) {
	ns := setUp(t)
	ns.addStale("web")
	usePolicies(t)

	assert.Equal(t, map[string]string{"web": "stale"}, run(t, 0, "--dry-run=client").outcomes())
	assert.Equal(t, map[string]string{"web": "not-mutated"}, run(t, 1, "--dry-run").outcomes())
	result := run(t, 1, pushFlags(t)...).Results[0]
	assert.Equal(t, report.NotMutated, result.Outcome)
	assert.Contains(t, result.Reason, "the Kyverno policy is missing")
	assert.Len(t, ns.events("BackendNotMutated"), 1)
	assert.Subset(t, pushed(t), map[string]float64{"last_run_success": 0, "errors_total": 1, "dangling_backends": 1})
}

func TestTenantsProblemsDoNotFailTheRun(t *testing.T) {
	usePolicies(t)
	ns := newNamespace(t)
	ns.create(stack.Ingress("invalid", "app: web"))
	usePolicies(t, stack.Policies(selector.CEL))
	ns.addUnresolved("unresolved")
	waiting := stack.Ingress("waiting", "app=late")
	waiting.Annotations[stack.Key("on-no-match")] = "wait"
	ns.create(waiting)

	// The annotations are so large that the stamp no longer fits.
	ns.addService("full-old", "app=full")
	full := stack.Ingress("full", "app=full")
	full.Annotations["x"] = strings.Repeat("x", 256*1024-50)
	ns.create(full)
	ns.replaceService("full-old", "full-new", "app=full")

	ns.addStale("deleting")
	ns.patch("deleting", `{"metadata":{"finalizers":["example.com/hold"]}}`)
	require.NoError(t, cluster.Client.NetworkingV1().Ingresses(ns.name).Delete(t.Context(), "deleting", metav1.DeleteOptions{}))
	defer ns.patch("deleting", `{"metadata":{"finalizers":null}}`)
	useNamespace(t, "kube-system").create(stack.Ingress("system", "app=none"))

	ns.addService("half-old", "app=half")
	ns.addService("other", "app=other")
	half := stack.Ingress("half", "app=half")
	half.Spec.DefaultBackend = new(stack.Path("", "placeholder").Backend)
	half.Annotations[stack.Key("match-labels-default")] = "app=other"
	ns.create(half)
	ns.replaceService("half-old", "half-new", "app=half")
	ns.deleteService("other")

	want := map[string]string{
		"invalid": "invalid", "unresolved": "unresolved", "waiting": "waiting", "full": "refused",
		"deleting": "skipped", "system": "skipped", "half": "unresolved",
	}
	assert.Equal(t, want, run(t, 0, pushFlags(t)...).outcomes())
	assert.Equal(t, "half-new", ns.backend("half"), "the other slots of an unresolved Ingress are repaired")
	assert.Subset(t, pushed(t), map[string]float64{"last_run_success": 1, "dangling_backends": 3})
	assert.Equal(t, want, run(t, 3, "--strict").outcomes())
	assert.Equal(t, map[string]string{"system": "unresolved"}, run(t, 0, "-n", "kube-system").outcomes())

	events := ns.events("BackendAnnotationsInvalid")
	require.Len(t, events, 1, "a lasting problem has one Event")
	assert.EqualValues(t, 2, events[0].Count)
	assert.Equal(t, corev1.EventTypeWarning, events[0].Type)
}

func TestScopeFlagsNarrowTheRun(t *testing.T) {
	a, b := setUp(t), newNamespace(t)
	a.addService("web", "app=web")
	b.addService("web", "app=web")
	labelled, classed, legacy := stack.Ingress("labelled", "app=web"), stack.Ingress("classed", "app=web"), stack.Ingress("legacy", "app=web")
	labelled.Labels = map[string]string{"team": "a"}
	classed.Spec.IngressClassName = new("traefik")
	legacy.Annotations["kubernetes.io/ingress.class"] = "traefik"
	a.create(labelled)
	a.create(classed)
	b.create(legacy)

	for flags, want := range map[string]map[string]string{
		"-n " + b.name + " -n " + b.name: {"legacy": "current"},
		"--exclude-namespace " + b.name:  {"labelled": "current", "classed": "current"},
		"-l team=a":                      {"labelled": "current"},
		"--ingress-class traefik":        {"classed": "current", "legacy": "current"},
		"--annotation-prefix other.io":   {},
	} {
		assert.Equal(t, want, run(t, 0, strings.Fields(flags)...).outcomes(), flags)
	}
}

func TestMaxPatchesDefersTheRest(t *testing.T) {
	ns := setUp(t)
	for i := range 7 {
		ns.addStale(fmt.Sprint("web", i))
	}
	assert.Subset(t, run(t, 0, "--max-patches", "3").Summary, map[string]int{"repaired": 3, "deferred": 4})
	assert.Subset(t, run(t, 3, "--max-patches", "3", "--strict").Summary, map[string]int{"current": 3, "repaired": 3, "deferred": 1})
}

// account makes a ServiceAccount that has the shipped rules in one namespace only.
func (n namespace) account() (kubeconfig string) {
	apply(n.t, fmt.Sprintf(`
apiVersion: v1
kind: ServiceAccount
metadata: {name: local, namespace: %[1]s}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: local, namespace: %[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ingress-reconciler}
subjects: [{kind: ServiceAccount, name: local, namespace: %[1]s}]`, n.name))
	return n.kubeconfigOf("local")
}

func writeKubeconfig(t *testing.T, config *rest.Config) string {
	path, err := cluster.WriteKubeconfig(config)
	require.NoError(t, err)
	return path
}

func TestNamespacedRightsAreEnough(t *testing.T) {
	ns, other := setUp(t), newNamespace(t)
	ns.addStale("web")
	kubeconfig := ns.account()
	assert.Equal(t, map[string]string{"web": "repaired"}, run(t, 0, "--kubeconfig", kubeconfig, "-n", ns.name).outcomes())

	ns.replaceService("web-new", "web-newer", "app=web")
	partial := run(t, 1, "--kubeconfig", kubeconfig, "-n", other.name, "-n", ns.name)
	assert.Equal(t, map[string]string{"web": "repaired"}, partial.outcomes(), "one forbidden namespace must not stop the others")
	assert.Contains(t, partial.stderr.String(), "in namespace "+other.name)
}

func TestSetUpMistakesGiveOneLine(t *testing.T) {
	nowhere, wrongToken := rest.CopyConfig(reconciler.Config), rest.CopyConfig(reconciler.Config)
	address, _ := stack.FreeAddress()
	nowhere.Host, wrongToken.BearerToken = "https://"+address, "wrong"
	for name, c := range map[string]struct {
		args []string
		code int
		says string
	}{
		"no cluster":         {[]string{"--kubeconfig", writeFile(t, "empty", "")}, 1, "no cluster is configured"},
		"nothing listens":    {[]string{"--kubeconfig", writeKubeconfig(t, nowhere)}, 1, "connection refused"},
		"missing kubeconfig": {[]string{"--kubeconfig", filepath.Join(t.TempDir(), "none")}, 1, "no such file"},
		"broken kubeconfig":  {[]string{"--kubeconfig", writeFile(t, "broken", "a: [")}, 1, "read the kubeconfig"},
		"unknown context":    {[]string{"--context", "other"}, 1, `context \"other\" does not exist`},
		"wrong token":        {[]string{"--kubeconfig", writeKubeconfig(t, wrongToken)}, 1, "Unauthorized"},
		"missing RBAC":       {[]string{"--kubeconfig", cluster.Kubeconfig, "--as", "nobody"}, 1, `User \"nobody\" cannot list`},
		"wrong flag":         {[]string{"--dryrun"}, 2, "unknown flag: --dryrun"},
	} {
		t.Run(name, func(t *testing.T) { assert.Contains(t, run(t, c.code, c.args...).oneLine(), c.says) })
	}
}
