package cli

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/reconcile/doctor"
	"github.com/myorg/ingress-reconciler/reconcile/install"
	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
)

func TestDoctorFailsWithNoCluster(t *testing.T) {
	code, stdout, _ := invoke(t, nil, "", "doctor")
	assert.Equal(t, exitFailed, code)
	assert.Equal(t, `failed   API server   no cluster is configured: pass --kubeconfig, set KUBECONFIG, or run inside a pod
                      cure: check --kubeconfig and --context, and that kubectl version works
skipped  Pushgateway  --pushgateway-url is not set
`, stdout)
}

func TestDoctorWarnsOfAMissingNamespace(t *testing.T) {
	c := newCluster(t)
	c.putYAML("/version", "", "gitVersion: v1.36.0")
	c.installCronJob("--push-job=nightly")
	var document doctorDocument
	require.NoError(t, json.Unmarshal([]byte(c.run("doctor -n typo -o json --pushgateway-url="+newPushgateway(t).url).stdout), &document))
	assert.Contains(t, document.Checks, doctor.Check{Name: "namespace", Status: doctor.Warning, Detail: "typo does not exist", Cure: "correct -n"})
}

func TestDoctorChecksOnlyTheContextsNamespaceForAVisitor(t *testing.T) {
	c := newCluster(t)
	c.Inject(func(r reconciletest.Request) error {
		if r.Resource == "ingresses" && r.Namespace == "" {
			return reconciletest.ErrForbidden
		}
		return nil
	})
	assert.Equal(t, "You may not list routes in all namespaces, so this checks only default.\n", c.run("doctor").stderr)
}

func TestDoctorReadsAWorkloadAsItsRunWould(t *testing.T) {
	env := map[string]string{envName("pushgateway-url"): "http://127.0.0.1:9091", envName("namespace"): "b"}
	run, err := parseRun(install.Workload{Args: []string{"-n", "a", "--watch-for=1m", "--dry-run"}, Env: env})
	require.NoError(t, err)
	assert.Equal(t, []string{"a"}, run.Namespaces)
	assert.EqualValues(t, "server", run.DryRun)
	assert.True(t, run.Watch)
	assert.True(t, run.Pushes)

	_, err = parseRun(install.Workload{Args: []string{"--watch", "--watch-for=1m"}})
	assert.EqualError(t, err, "choose one of --watch and --watch-for")
}
