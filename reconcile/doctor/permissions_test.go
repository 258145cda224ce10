package doctor

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
	"github.com/myorg/ingress-reconciler/selector/route"
)

func TestEachOptionOfARunNeedsItsOwnRights(t *testing.T) {
	const events = "[get create patch events]"
	httpRoutes := []route.Kind{route.HTTPRoute}
	for want, edit := range map[string]func(*Run){
		"list patch ingresses, list services, [get services], list endpointslices, " + events:                   func(*Run) {},
		"list patch watch ingresses, list watch services, [get services], list watch endpointslices, " + events: func(r *Run) { r.Watch = true },
		"list patch ingresses, list services, [get services], list endpointslices, " + events +
			", create patch delete services, create patch delete endpointslices, get list namespaces": func(r *Run) { r.Bridges = true },
		"list patch ingresses, list patch httproutes, list services, [get services], list endpointslices, " + events + ", get list namespaces": func(r *Run) {
			r.GatewayRoutes = httpRoutes
		},
		"list patch ingresses, list patch httproutes, list services, [get services], list endpointslices, " + events: func(r *Run) {
			r.GatewayRoutes = httpRoutes
			r.Namespaces = []string{"a"}
		},
	} {
		var run Run
		edit(&run)
		var needs []string
		for _, n := range run.needs() {
			text := strings.Join(n.verbs, " ") + " " + n.resource.Name
			if n.optional {
				text = "[" + text + "]"
			}
			needs = append(needs, text)
		}
		assert.Equal(t, want, strings.Join(needs, ", "))
	}
}

func TestAMissingRightFailsUnlessItIsOptionalOrTheUserIsAVisitor(t *testing.T) {
	const cure = "to make runs as this user, bind it to the roles in manifests/, or narrow the run with -n"
	onHealthyCluster(t, func(c *cluster) {
		c.denied = []string{"me create events"}
		c.expect("permissions", Check{Status: Warning, Detail: "this user may not create events in all namespaces", Cure: cure})

		c.denied = []string{"me get services"}
		c.expect("permissions", Check{Status: Warning, Detail: "this user may not get services in all namespaces", Cure: cure})

		c.options.Namespaces = []string{"a", "b"}
		c.denied = []string{"me patch ingresses b", "me get events b"}
		const detail = "this user may not patch ingresses in namespace b, get events in namespace b"
		c.expect("permissions", Check{Status: Failed, Detail: detail, Cure: cure})

		c.options.Visitor = true
		c.expect("permissions", Check{Status: Warning, Detail: detail, Cure: cure})
	})
}

func TestAReviewThatIsRefusedSaysNothingOfTheRights(t *testing.T) {
	refused := func(context.Context, string, kube.Ref) (bool, error) { return false, reconciletest.ErrForbidden }
	check := rights(t.Context(), "someone", refused, Run{}, applyAgain)
	assert.Equal(t, Skipped, check.Status)
	assert.Equal(t, notAllowedTo.Cure, check.Cure)
}

func TestTheWorkloadsRightsAreThoseOfItsServiceAccount(t *testing.T) {
	onHealthyCluster(t, func(c *cluster) {
		c.run.Watch = true
		c.denied = []string{"system:serviceaccount:ops:default watch services"}
		lacking := failure("ServiceAccount ops/default may not watch services in all namespaces")
		c.expect("workload permissions", lacking.cure(applyAgain))
	})
}
