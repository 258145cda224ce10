package doctor

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	batchv1 "k8s.io/api/batch/v1"

	"github.com/myorg/ingress-reconciler/policy"
	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/install"
	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
)

func TestAWorkloadIsGivenTheFlagsThatItLacks(t *testing.T) {
	onHealthyCluster(t, func(c *cluster) {
		c.run = Run{Scope: config.Scope{Settings: config.Default()}, DryRun: config.DryRunServer}
		lacking := failure("deployment/watch in namespace ops disagrees with the policies: it needs --bridges --gateway-routes=httproute --dry-run=none")
		c.expect("workload options", lacking.cure("give it those flags, here and in its manifests",
			`kubectl patch --namespace=ops deployment/watch --type=json '--patch=[{"op":"add","path":"/spec/template/spec/containers/0/args",`+
				`"value":["--bridges","--gateway-routes=httproute","--dry-run=none"]}]'`))

		c.giveToHelm()
		c.expect("workload options", lacking.cure("take what differs out of extraArgs and extraEnv, and upgrade with Helm", helmUpgrade))
	}, withHTTPRoutes, func(o *policy.Options) { o.Bridges = true })
}

func TestACronJobKeepsItsArgumentsBeforeTheAddedOnes(t *testing.T) {
	w := workload{Workload: install.Workload{Namespace: "ops", Name: "w", CronJob: &batchv1.CronJob{}, Args: []string{"-v"}}}
	assert.Equal(t,
		`kubectl patch --namespace=ops cronjob/w --type=json `+
			`'--patch=[{"op":"add","path":"/spec/jobTemplate/spec/template/spec/containers/0/args","value":["-v","--bridges"]}]'`,
		new(doctor).addArgs(w, []string{"--bridges"}))
}

func TestThePoliciesAreGivenTheOptionsThatTheyLack(t *testing.T) {
	lacking := failure("deployment/watch in namespace ops disagrees with the policies: " +
		"it has --annotation-prefix=myorg.io --bridges=true --gateway-routes=none, " +
		"and they have --annotation-prefix=myorg.io --bridges=false --gateway-routes=none")
	onHealthyCluster(t, func(c *cluster) {
		c.run.Bridges = true
		c.expect("workload options", lacking.cure("install the policies with the workload's options",
			"ingress-reconciler policy --flavor=cel --annotation-prefix=myorg.io --bridges | kubectl apply -f -"))

		c.giveToHelm()
		c.expect("workload options", lacking.cure("set these as the chart's own values and not in extraArgs, and restore the policies with Helm", helmUpgrade))
	})
	onHealthyCluster(t, func(c *cluster) {
		c.run.Bridges = true
		c.expect("workload options", lacking.cure("move to the cel flavour, or take bridges and Gateway routes off the workload", ""))
	}, withClassic)
}

func TestThePoliciesTakeTheWorkloadsPrefixOnlyIfNoRouteUsesTheirs(t *testing.T) {
	onHealthyCluster(t, func(c *cluster) {
		c.run.Prefix = "acme.com"
		c.Ingress("a/stray", "web", "app=web")
		c.Tamper("ingresses", "a/stray", func(route reconciletest.Object) {
			route.SetAnnotations(map[string]string{"acme.com/backend-match-labels": "app=web"})
		})
		assert.Equal(c, "ingress-reconciler policy --flavor=cel --annotation-prefix=acme.com | kubectl apply -f -", c.check("workload options").Command)

		c.Current("b", 1)
		assert.Equal(c, "deployment/watch in namespace ops disagrees with the policies: it needs --annotation-prefix=myorg.io", c.check("workload options").Detail)
	})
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
