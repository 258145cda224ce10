package doctor

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/myorg/ingress-reconciler/policy"
	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
	"github.com/myorg/ingress-reconciler/selector/route"
)

func worksIn(namespace string) string {
	return "in namespace " + namespace + ", a dry run was rewritten and one with no match was refused"
}

func TestAdmissionMustBothRewriteAndRefuse(t *testing.T) {
	const cure = "check that Kyverno runs, that the policies have the prefix myorg.io (or else set --annotation-prefix), and that they cover the namespace"
	onHealthyCluster(t, func(c *cluster) {
		c.neverRefuses = true
		c.expect("admission", Check{Status: Failed, Detail: "a dry run that matches no Service was not refused", Cure: cure})

		c.ignored = []string{"default"}
		c.expect("admission", Check{Status: Failed, Detail: "a dry run in namespace default was not rewritten", Cure: cure})
	})
}

func TestAdmissionPassesIfItWorksInAnyNamespaceWithRoutes(t *testing.T) {
	onHealthyCluster(t, func(c *cluster) {
		c.ignored = []string{"default", "a"}
		c.expect("admission", Check{Status: Skipped, Detail: "the policies leave out namespace default", Cure: "name another with -n"})

		c.Current("a", 1)
		c.Current("b", 1)
		c.expect("admission", passed(worksIn("b")))
	}, func(o *policy.Options) { o.Excluded = []string{"default"} })
}

func TestAnExternalNameWithoutPortsShowsAdmissionToo(t *testing.T) {
	onHealthyCluster(t, func(c *cluster) {
		c.options.Namespaces = []string{"shop"}
		c.Put("services", "shop/web-1", &corev1.Service{Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "one.example.com"}})
		c.Ingress("shop/web", "web-1", "app=web")
		c.expect("admission", passed(worksIn("shop")))
		assert.Equal(c, OK, c.check("skipped namespaces").Status)
	})
}

func TestAdmissionCannotBeShownWithoutAService(t *testing.T) {
	onHealthyCluster(t, func(c *cluster) {
		c.options.Namespaces = []string{"empty"}
		c.expect("admission", Check{Status: Skipped, Detail: "namespace empty has no Service to resolve", Cure: "name one that has with -n"})
	})
}

func TestAUserWhoMayNotCreatePatchesAnExistingRoute(t *testing.T) {
	onHealthyCluster(t, func(c *cluster) {
		c.Service("a/web", "app=web")
		// The dry run must drop the route's own options, or this one would spoil it.
		c.Ingress("a/shop", "web", "app=web", "strategy", "no-such-strategy")
		c.denied = []string{"me create"}
		c.expect("admission", passed(worksIn("a")))
		assert.Equal(c, []string{"dry-run ingresses a/shop", "dry-run ingresses a/shop"}, c.Requests("dry-run", "post", "patch"))

		c.denied = []string{"me create", "me patch"}
		c.expect("admission", Check{
			Status: Skipped,
			Detail: "not allowed to check: this user may not create a route of this kind, and there is no annotated one that it may patch",
			Cure:   "run doctor as a user who may create them",
		})
		c.expect("skipped namespaces", Check{Status: Skipped, Detail: "could make no dry run to show whether the policies are in force in a"})
	})
}

func TestNoMoreDryRunsAreMadeOnceTheFirstHasFailed(t *testing.T) {
	onHealthyCluster(t, func(c *cluster) {
		c.Current("a", 1)
		c.InjectOn("dry-run", reconciletest.Fail(apierrors.NewBadRequest("broken")))
		c.expect("admission", Check{Status: Failed, Detail: "a valid dry run failed: broken", Cure: "check that Kyverno runs, and read its log"})
		assert.Equal(c, []string{"dry-run ingresses default"}, c.Requests("dry-run"))
	})
}

func TestAFailedDryRunIsExplainedByItsError(t *testing.T) {
	notFound := func(resource string) error {
		return apierrors.NewNotFound(schema.GroupResource{Resource: resource}, "a")
	}
	for _, c := range []struct {
		err    error
		status Status
		cure   string
	}{
		{notFound("namespaces"), Skipped, ""},
		{notFound("httproutes"), Failed, "install them before the policies"},
		{ownDenial("resolve", "resource httproutes not found in group"), Failed, "restart its admission controller"},
		{reconciletest.Denial("no"), Skipped, "try another namespace with -n"},
		{ownDenial("resolve", `User "kyverno" cannot list resource`), Failed, applyAgain},
		{ownDenial("resolve", `User "kyverno" cannot get resource`), Failed, applyAgain},
		{errors.New("connection refused"), Failed, "check that Kyverno runs, and read its log"},
	} {
		check := dryRunFailed(route.HTTPRoute, c.err)
		assert.Equal(t, c.status, check.Status, c.err)
		assert.Equal(t, c.cure, check.Cure, c.err)
	}
}

func TestAnIgnoredNamespaceIsNamedOnceWithTheLikeliestCause(t *testing.T) {
	for _, tc := range []struct {
		namespace, cause string
		edit             func(*policy.Options)
	}{
		{"a", "which the install excludes", func(o *policy.Options) { o.Excluded = []string{"a"} }},
		{"a", "which the install does not name", func(o *policy.Options) { o.Namespaces = []string{"default"} }},
		{"kube-system", "which Kyverno skips by default", func(*policy.Options) {}},
		{"a", "which Kyverno passes over", func(*policy.Options) {}},
	} {
		onHealthyCluster(t, func(c *cluster) {
			c.Current(tc.namespace, 1)
			c.HTTPRoute(tc.namespace+"/api", "v0", "app=web")
			c.ignored = []string{tc.namespace}
			check := c.check("skipped namespaces")
			assert.Equal(c, Failed, check.Status)
			assert.Equal(c, "the policies are not in force in "+tc.namespace+", "+tc.cause+" (such as "+tc.namespace+"/web0)", check.Detail)
		}, withHTTPRoutes, tc.edit)
	}
}

func TestAnExcludedNamespaceIsKnownWithoutADryRun(t *testing.T) {
	onHealthyCluster(t, func(c *cluster) {
		c.Current("a", 1)
		c.denied = []string{"me"}
		assert.Equal(c, "the policies are not in force in a, which the install excludes (such as a/web0)", c.check("skipped namespaces").Detail)
	}, func(o *policy.Options) { o.Excluded = []string{"a"} })
}

func TestANamespaceWhoseDryRunsFailIsNamedWithTheError(t *testing.T) {
	onHealthyCluster(t, func(c *cluster) {
		c.Current("a", 1)
		c.InjectOn("dry-run ingresses a", reconciletest.Fail(apierrors.NewBadRequest("broken")))
		c.expect("skipped namespaces", Check{
			Status: Failed,
			Detail: "the policies are not in force in a: a valid dry run failed: broken",
			Cure:   "check that Kyverno runs, and read its log; or move the routes, or take their selectors off",
		})
	})
}

func TestRoutesWithAnotherPrefixAreReportedUnlessTheyAreBeingDeleted(t *testing.T) {
	onHealthyCluster(t, func(c *cluster) {
		annotations := map[string]string{"acme.com/backend-match-labels": "app=web"}
		c.Put("ingresses", "a/stray", &networkingv1.Ingress{ObjectMeta: metav1.ObjectMeta{Annotations: annotations}})
		c.Put("ingresses", "a/going", &networkingv1.Ingress{ObjectMeta: metav1.ObjectMeta{Annotations: annotations, DeletionTimestamp: new(metav1.Now())}})
		c.expect("prefix", Check{
			Status: Failed,
			Detail: "routes have selectors under another prefix than myorg.io, and nothing resolves them: acme.com (1, such as a/stray)",
			Cure:   "correct their annotations or, if that prefix is the right one, install the policies with it",
		})
	})
}
