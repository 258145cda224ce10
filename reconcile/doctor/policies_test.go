package doctor

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/myorg/ingress-reconciler/policy"
	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
	"github.com/myorg/ingress-reconciler/selector/route"
)

const warnPolicy = "ingress-reconciler-warn"

func TestAFaultyPolicyIsNamedWithItsCure(t *testing.T) {
	for name, tc := range map[string]struct {
		spoil        func(*cluster)
		detail, cure string
	}{
		"missing": {
			spoil:  func(c *cluster) { c.Delete("validatingpolicies", warnPolicy) },
			detail: warnPolicy + " is not installed",
			cure:   applyAgain,
		},
		"another prefix": {
			spoil: func(c *cluster) {
				c.annotate("validatingpolicies", warnPolicy, "ingress-reconciler/annotation-prefix", "acme.com")
			},
			detail: warnPolicy + ` has the prefix "acme.com", and the other policies "myorg.io"`,
			cure:   applyAgain,
		},
		"another revision": {
			spoil:  func(c *cluster) { c.annotate("validatingpolicies", warnPolicy, "ingress-reconciler/revision", "old") },
			detail: warnPolicy + ` has revision "old", and this binary "` + policy.Revision(route.CEL) + `"`,
			cure:   "run the doctor of the installed version, or upgrade the policies and the image together",
		},
		"not ready": {
			spoil: func(c *cluster) {
				c.Tamper("validatingpolicies", warnPolicy, func(o reconciletest.Object) { delete(o.(*unstructured.Unstructured).Object, "status") })
			},
			detail: warnPolicy + " is not ready",
			cure:   "check that Kyverno runs, and read: kubectl describe validatingpolicies " + warnPolicy,
		},
		"no set for a kind": {
			spoil: func(c *cluster) {
				c.options.GatewayRoutes = []route.Kind{route.HTTPRoute}
			},
			detail: "ingress-reconciler-httproute-resolve is not installed",
			cure:   "add that to the Gateway kinds of the install",
		},
	} {
		t.Run(name, func(t *testing.T) {
			onHealthyCluster(t, func(c *cluster) {
				tc.spoil(c)
				check := c.check("policies")
				assert.Equal(c, Failed, check.Status)
				assert.Equal(c, tc.detail, check.Detail)
				assert.Equal(c, tc.cure, check.Cure)
			})
		})
	}
}

func TestAnUncoveredKindIsToBeAdded(t *testing.T) {
	onHealthyCluster(t, func(c *cluster) {
		c.options.GatewayRoutes = []route.Kind{route.GRPCRoute}
		c.denied = []string{"me create grpcroutes"}
		c.expect("policies", Check{
			Status: Failed,
			Detail: "ingress-reconciler-httproute-resolve does not cover grpcroute",
			Cure:   "add that to the Gateway kinds of the install",
		})
	}, withHTTPRoutes)
}

func TestAFlagThatDiffersFromThePoliciesIsToBeLeftOut(t *testing.T) {
	for flag, set := range map[string]func(*Options){
		"--flavor":            func(o *Options) { o.Flavor = route.Classic },
		"--annotation-prefix": func(o *Options) { o.Prefix = "acme.com" },
		"--bridges":           func(o *Options) { o.Bridges = true },
	} {
		onHealthyCluster(t, func(c *cluster) {
			set(&c.options)
			check := c.check("policies")
			assert.Equal(c, Failed, check.Status)
			assert.Equal(c, "leave out "+flag+": doctor takes it from the installed policies", check.Cure)
		})
	}
}

func TestAMissingGuardIsAWarning(t *testing.T) {
	onHealthyCluster(t, func(c *cluster) {
		c.Delete("validatingadmissionpolicybindings", "ingress-reconciler-httproute-placeholder-guard")
		c.expect("guard", warning(
			`ingress-reconciler-httproute-placeholder-guard or its binding is not installed, so an apply can store "placeholder" while Kyverno restarts`,
		).cure("apply the install again, with the guard turned on"))
	}, withHTTPRoutes)
}

func TestAnotherFlavorNamesThePolicyThatItWouldHave(t *testing.T) {
	onHealthyCluster(t, func(c *cluster) {
		c.options.Flavor = route.CEL
		assert.Equal(c, "ingress-reconciler-resolve is not installed, and the classic policies are", c.check("policies").Detail)
	}, withClassic)
	onHealthyCluster(t, func(c *cluster) {
		c.options.Flavor = route.Classic
		assert.Equal(c, "ingress-reconciler-classic-resolve is not installed, and the cel policies are", c.check("policies").Detail)
	})
}
