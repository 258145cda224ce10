package doctor

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/myorg/ingress-reconciler/policy"
	"github.com/myorg/ingress-reconciler/reconcile/install"
	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
	"github.com/myorg/ingress-reconciler/selector/route"
)

const warnPolicy = "ingress-reconciler-warn"

func TestAFaultyPolicyIsNamedWithACommandThatCuresIt(t *testing.T) {
	for name, tc := range map[string]struct {
		spoil           func(*cluster)
		detail, command string
	}{
		"missing": {
			spoil:   func(c *cluster) { c.Delete("validatingpolicies", warnPolicy) },
			detail:  warnPolicy + " is not installed",
			command: applyDefaults,
		},
		"another prefix": {
			spoil: func(c *cluster) {
				c.annotate("validatingpolicies", warnPolicy, "ingress-reconciler/annotation-prefix", "acme.com")
			},
			detail:  warnPolicy + ` has the prefix "acme.com", and the other policies "myorg.io"`,
			command: applyDefaults,
		},
		"another revision": {
			spoil:   func(c *cluster) { c.annotate("validatingpolicies", warnPolicy, "ingress-reconciler/revision", "old") },
			detail:  warnPolicy + ` has revision "old", and this binary "` + policy.Revision(route.CEL) + `"`,
			command: applyDefaults,
		},
		"not ready": {
			spoil: func(c *cluster) {
				c.Tamper("validatingpolicies", warnPolicy, func(o reconciletest.Object) { delete(o.(*unstructured.Unstructured).Object, "status") })
			},
			detail:  warnPolicy + " is not ready",
			command: "kubectl describe validatingpolicies " + warnPolicy,
		},
		"no set for a kind, under Helm": {
			spoil: func(c *cluster) {
				c.giveToHelm()
				c.options.GatewayRoutes = []route.Kind{route.HTTPRoute}
			},
			detail:  "ingress-reconciler-httproute-resolve is not installed",
			command: helmUpgrade + " '--set=gatewayRoutes={httproute}'",
		},
	} {
		t.Run(name, func(t *testing.T) {
			onHealthyCluster(t, func(c *cluster) {
				tc.spoil(c)
				check := c.check("policies")
				assert.Equal(c, Failed, check.Status)
				assert.Equal(c, tc.detail, check.Detail)
				assert.Equal(c, tc.command, check.Command)
			})
		})
	}
}

func TestTheCureForAnUncoveredKindKeepsTheCoveredOnes(t *testing.T) {
	onHealthyCluster(t, func(c *cluster) {
		c.options.GatewayRoutes = []route.Kind{route.GRPCRoute}
		c.denied = []string{"me create grpcroutes"}
		const command = "ingress-reconciler policy --flavor=cel --annotation-prefix=myorg.io --gateway-routes=httproute,grpcroute | kubectl apply -f -"
		c.expect("policies", Check{
			Status:  Failed,
			Detail:  "ingress-reconciler-httproute-resolve does not cover grpcroute",
			Cure:    "install the policies again: " + command,
			Command: command,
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
		c.giveToHelm()
		c.expect("guard", warning(
			`ingress-reconciler-httproute-placeholder-guard or its binding is not installed, so an apply can store "placeholder" while Kyverno restarts`,
		).cure("install it", helmUpgrade+" --set=policy.placeholderGuard=true"))
	}, withHTTPRoutes)
}

func TestTheCureForAMissingPolicyKeepsEveryOption(t *testing.T) {
	onHealthyCluster(t, func(c *cluster) {
		c.Delete("validatingpolicies", warnPolicy)
		c.options.Program = "kubectl ingress-reconciler"
		const command = "kubectl ingress-reconciler policy --flavor=cel --annotation-prefix=myorg.io --namespace=a,b" +
			" --placeholder-guard=false | kubectl apply -f -"
		c.expect("policies", failure(warnPolicy+" is not installed").cure("install the policies again", command))
	}, func(o *policy.Options) {
		o.Namespaces = []string{"a", "b"}
		o.PlaceholderGuard = false
	})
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

func TestPoliciesAreNotReinstalledByGuess(t *testing.T) {
	for name, d := range map[string]*doctor{
		"unreadable policies":  {installedErr: reconciletest.ErrForbidden},
		"unreadable workloads": {installedErr: install.ErrNotFound, workloadsErr: reconciletest.ErrForbidden},
		"several workloads":    {installedErr: install.ErrNotFound, workloads: make([]workload, 2)},
	} {
		assert.Empty(t, d.reinstall(), name)
	}
	empty := &doctor{installedErr: install.ErrNotFound}
	empty.Prefix = route.DefaultPrefix
	assert.Equal(t, applyDefaults, empty.reinstall(), "with nothing installed, there is nothing to break")
}

func TestCommandsAimAtTheClusterThatWasExamined(t *testing.T) {
	d := &doctor{Options: Options{Kubeconfig: "/my configs/a", Context: "prod"}}
	assert.Equal(t, "kubectl '--kubeconfig=/my configs/a' --context=prod get pods", d.kubectl("get", "pods"))
	assert.Equal(t,
		"helm upgrade '--kubeconfig=/my configs/a' --kube-context=prod --namespace=ops r ./manifests/chart --reset-then-reuse-values --force-conflicts",
		d.helm(install.Release{Name: "r", Namespace: "ops", ServerSide: true}))
}

func TestAValueThatEndsInAnEqualsSignIsKept(t *testing.T) {
	d := &doctor{Options: Options{Context: "cHJvZA=="}}
	assert.Equal(t, "kubectl --context=cHJvZA== get pods --selector=app= a=", d.kubectl("get", "pods", "--selector=app=", "a="))
}
