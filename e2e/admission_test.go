//go:build e2e

package e2e

import (
	"encoding/json"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/selector"
)

func forEachFlavor(t *testing.T, test func(*testing.T, selector.Flavor, namespace)) {
	for _, flavor := range flavors() {
		t.Run(string(flavor), func(t *testing.T) {
			usePolicies(t, stack.Policies(flavor))
			test(t, flavor, newNamespace(t))
		})
	}
}

// kubectl runs the real kubectl as an administrator.
func kubectl(t *testing.T, args ...string) string {
	t.Helper()
	return kubectlWith(t, cluster.Kubeconfig, args...)
}

func kubectlWith(t *testing.T, kubeconfig string, args ...string) string {
	t.Helper()
	path, err := stack.Kubectl.Path(t.Context())
	require.NoError(t, err)
	return output(t, exec.CommandContext(t.Context(), path, append(args, "--kubeconfig", kubeconfig, "--cache-dir", cluster.Dir)...))
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	return start(t, cmd).wait(0).stdout.String()
}

func TestKustomizationInstallsThePolicies(t *testing.T) {
	usePolicies(t)
	installed = ""
	kubectl(t, "apply", "-k", filepath.Join(stack.Root(), "policy"))
	require.NoError(t, cluster.AggregateRoles(t.Context()))
	require.NoError(t, cluster.AwaitPolicies(t.Context(), stack.Policies(selector.CEL)))

	ns := newNamespace(t)
	ns.addService("web-1f3a", "app=web")
	assert.Equal(t, "web-1f3a", stack.Backend(ns.create(stack.Ingress("web", "app=web"))))
	_, err := ns.tryCreate(stack.Ingress("db", "app=db"))
	require.ErrorContains(t, err, `path-0: selector "app=db" in namespace `+ns.name+
		" matches no Service: create the Service, correct the selector, or set myorg.io/backend-on-no-match: wait")
	assert.NotContains(t, err.Error(), "\n")

	for _, resource := range []string{"mutatingpolicy/ingress-reconciler-resolve", "validatingpolicy/ingress-reconciler-validate"} {
		kubectl(t, "wait", resource, "--for=jsonpath={.status.conditionStatus.ready}=true", "--timeout=2m")
	}
	reports := schema.GroupVersionResource{Group: "reports.kyverno.io", Version: "v1", Resource: "ephemeralreports"}
	eventually(t, "an admission report", func() bool {
		list, err := cluster.Dynamic.Resource(reports).Namespace(ns.name).List(t.Context(), metav1.ListOptions{})
		return err == nil && len(list.Items) > 0
	})
}

func TestIngressStaysEditableWithoutItsService(t *testing.T) {
	forEachFlavor(t, func(t *testing.T, _ selector.Flavor, ns namespace) {
		ingresses := cluster.Client.NetworkingV1().Ingresses(ns.name)
		fromGit, err := json.Marshal(stack.Ingress("web", "app=web"))
		require.NoError(t, err)
		reapply := func() string {
			applied, err := ingresses.Patch(t.Context(), "web", types.ApplyPatchType, fromGit, metav1.PatchOptions{FieldManager: "git"})
			require.NoError(t, err)
			return stack.Backend(applied)
		}
		ns.addService("web-1", "app=web")
		require.Equal(t, "web-1", reapply())
		ns.deleteService("web-1")

		assert.Equal(t, "web-1", stack.Backend(ns.patch("web", `{"metadata":{"labels":{"a":"b"},"finalizers":["example.com/hold"]}}`)))
		assert.Equal(t, "web-1", reapply())
		require.NoError(t, ingresses.Delete(t.Context(), "web", metav1.DeleteOptions{}))
		ns.patch("web", `{"metadata":{"finalizers":null}}`)
		_, err = ingresses.Get(t.Context(), "web", metav1.GetOptions{})
		assert.ErrorContains(t, err, "not found")
	})
}

func TestStampCostsOneLookup(t *testing.T) {
	forEachFlavor(t, func(t *testing.T, _ selector.Flavor, ns namespace) {
		ns.addService("web-old", "app=web")
		ingress := stack.Ingress("web", "app=web, !canary")
		ingress.Spec.DefaultBackend = new(stack.Path("", "placeholder").Backend)
		ns.create(ingress)
		ns.replaceService("web-old", "web-new", "app=web")

		repair := run(t, 0)
		assert.Equal(t, map[string]string{"web": "repaired"}, repair.outcomes())
		uris := lookups(t, repair.requests)
		require.Len(t, uris, 1)
		assert.Regexp(t, "/namespaces/"+ns.name+`/services\?labelSelector=app(=|%3D)web`, uris[0])
	})
}

func TestSelectorsWithoutEqualityShareOneList(t *testing.T) {
	ns := setUp(t)
	ns.addService("web", "app=web")
	ingress := stack.Ingress("web", "app")
	ingress.Spec.DefaultBackend = new(stack.Path("", "placeholder").Backend)
	ingress.Annotations[stack.Key("match-labels-default")] = "app in (web, api)"
	ns.create(ingress)
	requests := cluster.Requests()
	ns.patch("web", `{"metadata":{"annotations":{"myorg.io/reconcile-timestamp":"2026-01-01T00:00:00Z"}}}`)
	assert.Len(t, lookups(t, requests), 1)
}

func TestTimestampDoesNotExemptOtherChanges(t *testing.T) {
	forEachFlavor(t, func(t *testing.T, _ selector.Flavor, ns namespace) {
		ns.addUnresolved("web")
		const stamp = `"myorg.io/reconcile-timestamp":"2026-01-01T00:00:00Z"`
		_, err := ns.tryPatch("web", `{"metadata":{"annotations":{`+stamp+`,"myorg.io/backend-match-labels":"app=other"}}}`)
		require.ErrorContains(t, err, "app=other")
		_, err = ns.tryPatch("web", `{"metadata":{"annotations":{`+stamp+`}},"spec":{"defaultBackend":{"service":{"name":"placeholder","port":{"number":80}}}}}`)
		require.ErrorContains(t, err, "default: selector")
	})
}

func TestExportedTimestampIsNoStamp(t *testing.T) {
	usePolicies(t)
	ns := newNamespace(t)
	invalid := func(year, backend string) *networkingv1.Ingress {
		ingress := stack.Ingress("web", "app: web")
		ingress.Annotations["myorg.io/reconcile-timestamp"] = year + "-01-01T00:00:00Z"
		ingress.Spec.Rules[0].HTTP.Paths[0] = stack.Path("/", backend)
		return ingress
	}
	ns.create(invalid("2026", "web"))
	for _, flavor := range flavors() {
		usePolicies(t, stack.Policies(flavor))
		_, err := cluster.Client.NetworkingV1().Ingresses(ns.name).Update(t.Context(), invalid("2025", "placeholder"), metav1.UpdateOptions{})
		assert.ErrorContains(t, err, "backend-match-labels: ")
	}
}

// Without the mutating policy, a request looks to validation as it does when a
// Service appears between the two.
func TestValidationChecksTheResultingName(t *testing.T) {
	forEachFlavor(t, func(t *testing.T, flavor selector.Flavor, ns namespace) {
		ns.addService("web", "app=web")
		installed = ""
		kubectl(t, "delete", map[selector.Flavor]string{
			selector.CEL: "mutatingpolicy/ingress-reconciler-resolve", selector.Classic: "clusterpolicy/ingress-reconciler-classic-resolve",
		}[flavor])
		eventually(t, "a refusal", func() bool {
			_, err := cluster.Client.NetworkingV1().Ingresses(ns.name).Create(t.Context(), stack.Ingress("web", "app=web"), dryCreate)
			return err != nil && strings.Contains(unfold(err.Error()), "does not match the Service that the backend names")
		})
	})
}

func TestFailedLookupRefusesAndKeepsWhatIsStored(t *testing.T) {
	forEachFlavor(t, func(t *testing.T, flavor selector.Flavor, ns namespace) {
		ns.addStale("web")
		installed = ""
		kubectl(t, "delete", "clusterrole", "-l", "app.kubernetes.io/name=ingress-reconciler,rbac.kyverno.io/aggregate-to-admission-controller")
		require.NoError(t, cluster.AggregateRoles(t.Context()))
		eventually(t, "a refusal", func() bool {
			_, err := cluster.Client.NetworkingV1().Ingresses(ns.name).Create(t.Context(), stack.Ingress("new", "app=web"), dryCreate)
			return err != nil
		})
		result := run(t, 1).Results[0]
		assert.EqualValues(t, "failed", result.Outcome)
		assert.Regexp(t, "permission denied|forbidden|unknown", result.Reason)
		assert.Less(t, len(result.Reason), 600, "an Event must have room for the cause: %s", result.Reason)
		assert.Equal(t, "web-old", ns.backend("web"))

		// IngressReconcilerPolicyErrors fires on these series.
		page, err := stack.Fetch(t.Context(), http.DefaultClient, "http://"+cluster.KyvernoMetricsAddress+"/metrics")
		require.NoError(t, err)
		assert.Regexp(t, map[selector.Flavor]string{
			selector.CEL:     `kyverno_mutating_policy_execution_duration_seconds_count\{.*policy_name="ingress-reconciler-.*,result="error"`,
			selector.Classic: `kyverno_policy_results_total\{.*policy_name="ingress-reconciler-.*,rule_result="error"`,
		}[flavor], strings.Join(regexp.MustCompile(`.*(_results_total|_seconds_count)\{.*`).FindAllString(page, -1), "\n"))
	})
}

// stopKyverno kills Kyverno, and starts it again when the test ends.
func stopKyverno(t *testing.T, flavor selector.Flavor) {
	cluster.Kyverno.Kill()
	t.Cleanup(func() { restartKyverno(t, flavor) })
}

func restartKyverno(t *testing.T, flavor selector.Flavor) {
	ctx := cleanupContext(t)
	require.NoError(t, cluster.Kyverno.Start(ctx))
	require.NoError(t, cluster.AwaitPolicies(ctx, stack.Policies(flavor)))
}

func TestOnlyAnnotatedWritesNeedKyverno(t *testing.T) {
	forEachFlavor(t, func(t *testing.T, flavor selector.Flavor, ns namespace) {
		ns.addStale("web")
		ns.addStale("leaving")
		ns.patch("leaving", `{"metadata":{"finalizers":["example.com/hold"]}}`)
		stopKyverno(t, flavor)

		assert.Equal(t, "placeholder", stack.Backend(ns.create(stack.Ingress("plain", ""))))
		_, err := ns.tryCreate(stack.Ingress("new", "app=web"))
		require.ErrorContains(t, err, "failed calling webhook")
		_, err = ns.tryPatch("web", `{"metadata":{"labels":{"a":"b"}}}`)
		require.ErrorContains(t, err, "failed calling webhook")
		require.NoError(t, cluster.Client.NetworkingV1().Ingresses(ns.name).Delete(t.Context(), "leaving", metav1.DeleteOptions{}))
		ns.patch("leaving", `{"metadata":{"finalizers":null}}`)
		// The way out of an incident: without its selector, a route needs no Kyverno.
		ns.patch("web", `{"metadata":{"annotations":{"myorg.io/backend-match-labels":null}}}`)
	})
}

func TestPrintedPoliciesFollowTheirFlags(t *testing.T) {
	for _, flavor := range flavors() {
		t.Run(string(flavor), func(t *testing.T) {
			usePolicies(t)
			installed = ""
			in, excluded, outside := newNamespace(t), newNamespace(t), newNamespace(t)
			printed := output(t, reconciler.Command(t.Context(), "policy", "--flavor", string(flavor), "--annotation-prefix", "example.com",
				"-n", in.name, "-n", excluded.name, "--exclude-namespace", excluded.name))
			require.NoError(t, cluster.Apply(t.Context(), []byte(printed)))
			options := stack.Policies(flavor)
			options.Prefix, options.Namespaces = "example.com", []string{in.name}
			require.NoError(t, cluster.AwaitPolicies(t.Context(), options))

			for ns, want := range map[namespace]string{in: "web-old", excluded: "placeholder", outside: "placeholder"} {
				ns.addService("web-old", "app=web")
				ingress := stack.Ingress("web", "not a selector, and not our prefix")
				ingress.Annotations["example.com/backend-match-labels"] = "app=web"
				assert.Equal(t, want, stack.Backend(ns.create(ingress)))
			}
			in.replaceService("web-old", "web-new", "app=web")
			assert.Equal(t, map[string]string{"web": "repaired"}, run(t, 0, "--annotation-prefix", "example.com", "-n", in.name).outcomes())
		})
	}
}

func TestBothFlavorsCanBeInstalledTogether(t *testing.T) {
	usePolicies(t, stack.Policies(selector.Classic), stack.Policies(selector.CEL))
	kubectl(t, "wait", "mutatingpolicy/ingress-reconciler-resolve", "--for=jsonpath={.status.conditionStatus.ready}=true", "--timeout=2m")
	ns := newNamespace(t)
	ns.addStale("web")
	eventually(t, "a lookup by each flavour", func() bool {
		return len(lookups(t, run(t, 0, "--dry-run").requests)) == 2
	})
	assert.Equal(t, map[string]string{"web": "repaired"}, run(t, 0).outcomes())
}
