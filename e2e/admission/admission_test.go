//go:build e2e

package admission

import (
	"encoding/json"
	"fmt"
	"net/http"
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

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	"github.com/myorg/ingress-reconciler/selector/route"
)

func TestKustomizationInstallsThePolicies(t *testing.T) {
	suite.UsePolicies(t)
	suite.ForgetPolicies()
	suite.Kubectl(t, "apply", "-k", filepath.Join(stack.Root(), "policy"))
	require.NoError(t, suite.Cluster().AggregateRoles(t.Context()))
	require.NoError(t, suite.Cluster().AwaitPolicies(t.Context(), stack.Policies(route.CEL)))

	ns := suite.NewNamespace(t)
	ns.AddService("web-1f3a", "app=web")
	assert.Equal(t, "web-1f3a", stack.Backend(ns.Create(stack.Ingress("web", "app=web"))))
	_, err := ns.TryCreate(stack.Ingress("db", "app=db"))
	require.ErrorContains(t, err, `path-0: selector "app=db" in namespace `+ns.Name+
		" matches no Service: create the Service, correct the selector, or set myorg.io/backend-on-no-match: wait")
	assert.NotContains(t, err.Error(), "\n")

	for _, resource := range []string{"mutatingpolicy/ingress-reconciler-resolve", "validatingpolicy/ingress-reconciler-validate"} {
		suite.Kubectl(t, "wait", resource, "--for=jsonpath={.status.conditionStatus.ready}=true", "--timeout=2m")
	}
	reports := schema.GroupVersionResource{Group: "reports.kyverno.io", Version: "v1", Resource: "ephemeralreports"}
	suite.Eventually(t, "an admission report", func() bool {
		list, err := suite.Cluster().Dynamic.Resource(reports).Namespace(ns.Name).List(t.Context(), metav1.ListOptions{})
		return err == nil && len(list.Items) > 0
	})
}

func TestIngressStaysEditableWithoutItsService(t *testing.T) {
	suite.ForEachFlavor(t, func(t *testing.T, _ route.Flavor, ns suite.Namespace) {
		ingresses := suite.Cluster().Client.NetworkingV1().Ingresses(ns.Name)
		fromGit, err := json.Marshal(stack.Ingress("web", "app=web"))
		require.NoError(t, err)
		reapply := func() string {
			applied, err := ingresses.Patch(t.Context(), "web", types.ApplyPatchType, fromGit, metav1.PatchOptions{FieldManager: "git"})
			require.NoError(t, err)
			return stack.Backend(applied)
		}
		ns.AddService("web-1", "app=web")
		require.Equal(t, "web-1", reapply())
		ns.DeleteService("web-1")

		assert.Equal(t, "web-1", stack.Backend(ns.Patch("web", `{"metadata":{"labels":{"a":"b"},"finalizers":["example.com/hold"]}}`)))
		assert.Equal(t, "web-1", reapply())
		require.NoError(t, ingresses.Delete(t.Context(), "web", metav1.DeleteOptions{}))
		ns.Patch("web", `{"metadata":{"finalizers":null}}`)
		_, err = ingresses.Get(t.Context(), "web", metav1.GetOptions{})
		assert.ErrorContains(t, err, "not found")
	})
}

func TestRescueCostsKyvernoOneRequest(t *testing.T) {
	lookups := map[route.Flavor]string{
		route.CEL: "/services/web-new",
		// The classic policies check a proposal against their usual list.
		route.Classic: "/services?labelSelector=app%3Dweb%2C%21canary%2C%21myorg.io%2Fbridge",
	}
	suite.ForEachFlavor(t, func(t *testing.T, flavor route.Flavor, ns suite.Namespace) {
		ns.AddService("web-old", "app=web")
		ingress := stack.Ingress("web", "app=web, !canary")
		ingress.Spec.DefaultBackend = new(stack.Path("", "placeholder").Backend)
		ns.Create(ingress)
		ns.ReplaceService("web-old", "web-new", "app=web")
		ns.AddUnready("web-idle", "app=web")

		repair := suite.Run(t, 0)
		assert.Equal(t, map[string]string{"web": "repaired"}, repair.Outcomes())
		assert.Equal(t, []string{"/api/v1/namespaces/" + ns.Name + lookups[flavor]}, suite.Lookups(t, repair.Requests))
		assert.Empty(t, suite.LookupsOf(t, repair.Requests, "endpointslices"))
	})
}

func TestStampWithoutAProposalCostsOneList(t *testing.T) {
	suite.ForEachFlavor(t, func(t *testing.T, _ route.Flavor, ns suite.Namespace) {
		ns.AddStale("web")
		requests := suite.Cluster().Requests()
		stamped := ns.Patch("web", `{"metadata":{"annotations":{"myorg.io/reconcile-timestamp":"2026-01-01T00:00:00Z"}}}`)
		assert.Equal(t, "web-new", stack.Backend(stamped))
		uris := suite.Lookups(t, requests)
		require.Len(t, uris, 1)
		assert.Regexp(t, "/namespaces/"+ns.Name+`/services\?labelSelector=app(=|%3D)web`, uris[0])
		assert.Empty(t, suite.LookupsOf(t, requests, "endpointslices"), "readiness cannot change a choice among one")
	})
}

func TestKyvernoReadsTheSlicesOf16ServicesAtMost(t *testing.T) {
	const paths = 9
	ns := suite.SetUp(t)
	t.Cleanup(func() {
		all := suite.Cluster().Client.DiscoveryV1().EndpointSlices(ns.Name)
		require.NoError(t, all.DeleteCollection(suite.CleanupContext(t), metav1.DeleteOptions{}, metav1.ListOptions{}))
	})
	require.NoError(t, suite.InParallel(2000, func(i int) error {
		slice := stack.EndpointSlice(fmt.Sprint("other-", i), "r")
		_, err := suite.Cluster().Client.DiscoveryV1().EndpointSlices(ns.Name).Create(t.Context(), slice, metav1.CreateOptions{})
		return err
	}))
	ingress, services := stack.PairedPaths("web", paths)
	for _, service := range services {
		ns.PutService(service)
	}
	requireReads := func(requests suite.Recording, count int) {
		t.Helper()
		uris := suite.LookupsOf(t, requests, "endpointslices")
		require.Len(t, uris, count)
		for _, uri := range uris {
			assert.Regexp(t, "/namespaces/"+ns.Name+`/endpointslices\?labelSelector=kubernetes.io%2Fservice-name%3D[ab]-\d(&|$)`, uri)
		}
	}
	backends := func() string { return strings.Join(conformance.Backends(ns.Get("web")), " ") }

	requests := suite.Cluster().Requests()
	ns.Create(ingress)
	requireReads(requests, 16)

	for i := range paths {
		ns.SetEndpoints(fmt.Sprint("a-", i), "n")
	}
	requests = suite.Cluster().Requests()
	ns.Patch("web", `{"metadata":{"labels":{"a":"b"}}}`)
	requireReads(requests, 16)
	assert.Equal(t, "b-0 b-1 b-2 b-3 b-4 b-5 b-6 a-7 a-8", backends(), "the nine in use are read first")

	requireReads(suite.Run(t, 0, "--strict").Requests, 0)
	assert.Equal(t, "b-0 b-1 b-2 b-3 b-4 b-5 b-6 b-7 b-8", backends())
}

func TestSelectorsWithoutEqualityShareOneList(t *testing.T) {
	ns := suite.SetUp(t)
	ns.AddService("web", "app=web")
	ingress := stack.Ingress("web", "app")
	ingress.Spec.DefaultBackend = new(stack.Path("", "placeholder").Backend)
	ingress.Annotations[stack.Key("match-labels-default")] = "app in (web, api)"
	ns.Create(ingress)
	requests := suite.Cluster().Requests()
	ns.Patch("web", `{"metadata":{"annotations":{"myorg.io/reconcile-timestamp":"2026-01-01T00:00:00Z"}}}`)
	assert.Len(t, suite.Lookups(t, requests), 1)
}

func TestTimestampDoesNotExemptOtherChanges(t *testing.T) {
	suite.ForEachFlavor(t, func(t *testing.T, _ route.Flavor, ns suite.Namespace) {
		ns.AddUnresolved("web")
		const stamp = `"myorg.io/reconcile-timestamp":"2026-01-01T00:00:00Z"`
		_, err := ns.TryPatch("web", `{"metadata":{"annotations":{`+stamp+`,"myorg.io/backend-match-labels":"app=other"}}}`)
		require.ErrorContains(t, err, "app=other")
		_, err = ns.TryPatch("web", `{"metadata":{"annotations":{`+stamp+`}},"spec":{"defaultBackend":{"service":{"name":"placeholder","port":{"number":80}}}}}`)
		require.ErrorContains(t, err, "default: selector")
	})
}

func TestExportedTimestampIsNoStamp(t *testing.T) {
	suite.UsePolicies(t)
	ns := suite.NewNamespace(t)
	invalid := func(year, backend string) *networkingv1.Ingress {
		ingress := stack.Ingress("web", "app: web")
		ingress.Annotations["myorg.io/reconcile-timestamp"] = year + "-01-01T00:00:00Z"
		ingress.Spec.Rules[0].HTTP.Paths[0] = stack.Path("/", backend)
		return ingress
	}
	ns.Create(invalid("2026", "web"))
	for _, flavor := range suite.Flavors() {
		suite.UsePolicies(t, stack.Policies(flavor))
		_, err := suite.Cluster().Client.NetworkingV1().Ingresses(ns.Name).Update(t.Context(), invalid("2025", "placeholder"), metav1.UpdateOptions{})
		assert.ErrorContains(t, err, "backend-match-labels: ")
	}
}

// Without the mutating policy, a request looks to validation as it does when a
// Service appears between the two.
func TestValidationChecksTheResultingName(t *testing.T) {
	suite.ForEachFlavor(t, func(t *testing.T, flavor route.Flavor, ns suite.Namespace) {
		ns.AddService("web", "app=web")
		suite.ForgetPolicies()
		suite.Kubectl(t, "delete", map[route.Flavor]string{
			route.CEL: "mutatingpolicy/ingress-reconciler-resolve", route.Classic: "clusterpolicy/ingress-reconciler-classic-resolve",
		}[flavor])
		suite.Eventually(t, "a refusal", func() bool {
			_, err := suite.Cluster().Client.NetworkingV1().Ingresses(ns.Name).Create(t.Context(), stack.Ingress("web", "app=web"), suite.DryCreate)
			return err != nil && strings.Contains(suite.Unfold(err.Error()), "does not match the Service that the backend names")
		})
	})
}

func TestFailedLookupRefusesAndKeepsWhatIsStored(t *testing.T) {
	suite.ForEachFlavor(t, func(t *testing.T, flavor route.Flavor, ns suite.Namespace) {
		ns.AddStale("web")
		suite.ForgetPolicies()
		suite.Kubectl(t, "delete", "clusterrole", "-l", "app.kubernetes.io/name=ingress-reconciler,rbac.kyverno.io/aggregate-to-admission-controller")
		require.NoError(t, suite.Cluster().AggregateRoles(t.Context()))
		suite.Eventually(t, "a refusal", func() bool {
			_, err := suite.Cluster().Client.NetworkingV1().Ingresses(ns.Name).Create(t.Context(), stack.Ingress("new", "app=web"), suite.DryCreate)
			return err != nil
		})
		result := suite.Run(t, 1).Results[0]
		assert.EqualValues(t, "failed", result.Outcome)
		assert.Regexp(t, "permission denied|forbidden|unknown", result.Reason)
		assert.Less(t, len(result.Reason), 600, "an Event must have room for the cause: %s", result.Reason)
		assert.Equal(t, "web-old", ns.Backend("web"))

		// IngressReconcilerPolicyErrors fires on these series.
		page, err := stack.Fetch(t.Context(), http.DefaultClient, "http://"+suite.Cluster().KyvernoMetricsAddress+"/metrics")
		require.NoError(t, err)
		assert.Regexp(t, map[route.Flavor]string{
			route.CEL:     `kyverno_mutating_policy_execution_duration_seconds_count\{.*policy_name="ingress-reconciler-.*,result="error"`,
			route.Classic: `kyverno_policy_results_total\{.*policy_name="ingress-reconciler-.*,rule_result="error"`,
		}[flavor], strings.Join(regexp.MustCompile(`.*(_results_total|_seconds_count)\{.*`).FindAllString(page, -1), "\n"))
	})
}

func TestOnlyAnnotatedWritesNeedKyverno(t *testing.T) {
	suite.ForEachFlavor(t, func(t *testing.T, flavor route.Flavor, ns suite.Namespace) {
		ns.AddStale("web")
		ns.AddStale("leaving")
		ns.Patch("leaving", `{"metadata":{"finalizers":["example.com/hold"]}}`)
		suite.StopKyverno(t, flavor)

		assert.Equal(t, "placeholder", stack.Backend(ns.Create(stack.Ingress("plain", ""))))
		_, err := ns.TryCreate(stack.Ingress("new", "app=web"))
		require.ErrorContains(t, err, "failed calling webhook")
		_, err = ns.TryPatch("web", `{"metadata":{"labels":{"a":"b"}}}`)
		require.ErrorContains(t, err, "failed calling webhook")
		require.NoError(t, suite.Cluster().Client.NetworkingV1().Ingresses(ns.Name).Delete(t.Context(), "leaving", metav1.DeleteOptions{}))
		ns.Patch("leaving", `{"metadata":{"finalizers":null}}`)
		// The way out of an incident: without its selector, a route needs no Kyverno.
		ns.Patch("web", `{"metadata":{"annotations":{"myorg.io/backend-match-labels":null}}}`)
	})
}

func TestPrintedPoliciesFollowTheirFlags(t *testing.T) {
	for _, flavor := range suite.Flavors() {
		t.Run(string(flavor), func(t *testing.T) {
			suite.UsePolicies(t)
			suite.ForgetPolicies()
			in, excluded, outside := suite.NewNamespace(t), suite.NewNamespace(t), suite.NewNamespace(t)
			printed := suite.Output(t, suite.Reconciler().Command(t.Context(), "policy", "--flavor", string(flavor), "--annotation-prefix", "example.com",
				"-n", in.Name, "-n", excluded.Name, "--exclude-namespace", excluded.Name))
			require.NoError(t, suite.Cluster().Apply(t.Context(), []byte(printed)))
			options := stack.Policies(flavor)
			options.Prefix, options.Namespaces = "example.com", []string{in.Name}
			require.NoError(t, suite.Cluster().AwaitPolicies(t.Context(), options))

			for ns, want := range map[suite.Namespace]string{in: "web-old", excluded: "placeholder", outside: "placeholder"} {
				ns.AddService("web-old", "app=web")
				ingress := stack.Ingress("web", "not a selector, and not our prefix")
				ingress.Annotations["example.com/backend-match-labels"] = "app=web"
				assert.Equal(t, want, stack.Backend(ns.Create(ingress)))
			}
			in.ReplaceService("web-old", "web-new", "app=web")
			assert.Equal(t, map[string]string{"web": "repaired"}, suite.Run(t, 0, "--annotation-prefix", "example.com", "-n", in.Name).Outcomes())
		})
	}
}

func TestBothFlavorsCanBeInstalledTogether(t *testing.T) {
	suite.UsePolicies(t, stack.Policies(route.Classic), stack.Policies(route.CEL))
	suite.Kubectl(t, "wait", "mutatingpolicy/ingress-reconciler-resolve", "--for=jsonpath={.status.conditionStatus.ready}=true", "--timeout=2m")
	ns := suite.NewNamespace(t)
	ns.AddStale("web")
	suite.Eventually(t, "a lookup by each flavour", func() bool {
		return len(suite.Lookups(t, suite.Run(t, 0, "--dry-run").Requests)) == 2
	})
	assert.Equal(t, map[string]string{"web": "repaired"}, suite.Run(t, 0).Outcomes())
}
