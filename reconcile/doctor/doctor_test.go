package doctor

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/client-go/rest"

	"github.com/myorg/ingress-reconciler/policy"
	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
	"github.com/myorg/ingress-reconciler/selector/route"
)

func TestAHealthyInstallPassesEveryCheckAndNothingIsStored(t *testing.T) {
	onHealthyCluster(t, func(c *cluster) {
		c.Current("a", 1)
		assert.Equal(c, []Check{
			{Name: "API server", Status: OK, Detail: "Kubernetes v1.35.0 at http://in-process"},
			{Name: "permissions", Status: OK, Detail: "this user has every right that a run needs"},
			{Name: "Kyverno", Status: OK, Detail: "v1.19.2"},
			{Name: "policies", Status: OK, Detail: "cel, ready, with prefix myorg.io and revision " + policy.Revision(route.CEL)},
			{Name: "guard", Status: OK, Detail: "it is installed"},
			{Name: "admission", Status: OK, Detail: worksIn("default")},
			{Name: "HTTPRoute admission", Status: OK, Detail: worksIn("default")},
			{Name: "skipped namespaces", Status: OK, Detail: "the policies are in force wherever there are annotated routes"},
			{Name: "workload", Status: OK, Detail: "deployment/watch in namespace ops is watching"},
			{Name: "workload options", Status: OK, Detail: "they agree with the policies"},
			{Name: "workload permissions", Status: OK, Detail: "ServiceAccount ops/default has every right that a run needs"},
			{Name: "probes", Status: OK, Detail: "deployment/watch in namespace ops makes none, so readiness alone decides"},
			{Name: "Pushgateway", Status: Skipped, Detail: "--pushgateway-url is not set"},
		}, c.examine())
		assert.Empty(c, c.Writes())
	}, withHTTPRoutes)
}

func TestWithoutAnAPIServerOnlyThePushgatewayIsChecked(t *testing.T) {
	const cure = "check --kubeconfig and --context, and that kubectl version works"
	noConfig := func() (*rest.Config, error) { return nil, errors.New("no\n  kubeconfig") }
	assert.Equal(t, []Check{
		{Name: "API server", Status: Failed, Detail: "no kubeconfig", Cure: cure},
		{Name: "Pushgateway", Status: Skipped, Detail: "--pushgateway-url is not set"},
	}, Examine(t.Context(), noConfig, Options{}))

	server := reconciletest.NewServer()
	server.Inject(forbidden)
	checks := Examine(t.Context(), func() (*rest.Config, error) { return server.Config(), nil }, Options{})
	assert.Len(t, checks, 2)
	assert.Equal(t, cure, checks[0].Cure)
}

func TestACheckThatTheUserMayNotMakeIsSkipped(t *testing.T) {
	onHealthyCluster(t, func(c *cluster) {
		for name, request := range map[string]string{
			"Kyverno":            "list deployments",
			"policies":           "get mutatingpolicies",
			"guard":              "get validatingadmissionpolicies",
			"admission":          "list services",
			"skipped namespaces": "list ingresses",
			"workload":           "list cronjobs",
		} {
			c.InjectOn(request, forbidden)
			c.expectNotAllowed(name)
		}
	})
}

func TestACheckFailsIfTheAPIServerDoes(t *testing.T) {
	onHealthyCluster(t, func(c *cluster) {
		c.InjectOn("list cronjobs", reconciletest.Fail(reconciletest.ErrInternal))
		c.expect("workload", Check{
			Status: Failed,
			Detail: "get cronjobs in all namespaces: Internal error occurred: injected",
			Cure:   "check the API server, and try again",
		})
	})
}

func TestKyvernoIsJudgedByTheTagOfItsImage(t *testing.T) {
	onHealthyCluster(t, func(c *cluster) {
		for image, want := range map[string]string{
			"mirror:5000/kyverno:v1.20.0@sha256:0": "ok: v1.20.0",
			"kyverno/kyverno:v1.19.1":              "warning: v1.19.1 can be hung by an annotation (CVE-2026-122305)",
			"kyverno/kyverno:v1.18.0":              "warning: v1.18.0 can be hung by an annotation (CVE-2026-122305)",
			"kyverno/kyverno:v1.17.9":              "failed: v1.17.9 cannot run the cel policies, which need 1.18",
			"kyverno:latest":                       `warning: the image tag "latest" is not a version`,
			"kyverno/kyvernopre:v1.19.2":           "warning: found no Deployment of Kyverno's admission controller, so its version is unknown",
		} {
			c.putKyverno(image)
			check := c.check("Kyverno")
			assert.Equal(c, want, string(check.Status)+": "+check.Detail)
		}
	})
}

func TestClassicRunsOnAnOlderKyvernoButIsDeprecated(t *testing.T) {
	onHealthyCluster(t, func(c *cluster) {
		c.options.Flavor = ""
		c.putKyverno("kyverno:v1.13.0")
		assert.Equal(c, Warning, c.check("Kyverno").Status)
		assert.Equal(c, OK, c.check("policies").Status)
		c.expect("flavor", classicDeprecated)
		for _, tag := range []string{"v1.20.0-rc.1", "v1.21.3"} {
			c.putKyverno("kyverno:" + tag)
			assert.Equal(c, Failed, c.check("Kyverno").Status, tag)
		}
	}, withClassic)
}
