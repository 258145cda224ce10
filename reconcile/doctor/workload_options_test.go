package doctor

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/install"
)

func TestAWorkloadMustAgreeWithThePoliciesAndMakeRealWrites(t *testing.T) {
	const theirs = ", and they have --annotation-prefix=myorg.io --bridges=false --gateway-routes=httproute"
	for want, change := range map[string]func(*Run){
		"it has --annotation-prefix=acme.com --bridges=false --gateway-routes=httproute" + theirs: func(r *Run) { r.Prefix = "acme.com" },
		"it has --annotation-prefix=myorg.io --bridges=true --gateway-routes=httproute" + theirs:  func(r *Run) { r.Bridges = true },
		"it has --annotation-prefix=myorg.io --bridges=false --gateway-routes=none" + theirs:      func(r *Run) { r.GatewayRoutes = nil },
		"makes only dry runs": func(r *Run) { r.DryRun = config.DryRunServer },
	} {
		onHealthyCluster(t, func(c *cluster) {
			change(&c.run)
			check := c.check("workload options")
			assert.Equal(c, Failed, check.Status)
			assert.Contains(c, check.Detail, want)
			assert.NotEmpty(c, check.Cure)
		}, withHTTPRoutes)
	}
}

func TestAWorkloadWithWrongArgumentsHasUnknownNeeds(t *testing.T) {
	onHealthyCluster(t, func(c *cluster) {
		c.options.ParseRun = func(install.Workload) (Run, error) { return Run{}, errors.New("unknown flag") }
		c.expect("workload options", Check{
			Status: Failed,
			Detail: "deployment/watch in namespace ops has wrong arguments: unknown flag",
			Cure:   "correct them where the workload is defined (extraArgs in the chart)",
		})
		for _, name := range []string{"workload permissions", "probes"} {
			c.expect(name, Check{Status: Skipped, Detail: "the options of deployment/watch in namespace ops are unknown"})
		}
	})
}

func TestOptionsAreNotComparedWithPoliciesThatCannotBeRead(t *testing.T) {
	onHealthyCluster(t, func(c *cluster) {
		c.InjectOn("get mutatingpolicies", forbidden)
		c.expect("workload options", Check{Status: Skipped, Detail: "there are no policies to compare them with, or none that this user may read"})
	})
}
