package cli

import (
	"fmt"
	"maps"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/myorg/ingress-reconciler/policy"
	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// fakeCluster is one that commands reach over loopback.
type fakeCluster struct {
	*reconciletest.Cluster
	env   map[string]string
	stdin string
}

// newCluster has the namespaces a and b, and in a the Ingress web on the ready Service v1.
func newCluster(t *testing.T) *fakeCluster {
	c := &fakeCluster{Cluster: reconciletest.New(t)}
	c.env = map[string]string{envName("kubeconfig"): c.Kubeconfig()}
	c.Put("namespaces", "a", &corev1.Namespace{})
	c.Put("namespaces", "b", &corev1.Namespace{})
	c.Service("a/v1", "app=web")
	c.Endpoints("a/v1", 2)
	c.Ingress("a/web", "v1", "app=web")
	return c
}

// ending is how a command ended.
type ending struct {
	code           int
	stdout, stderr string
}

var (
	logTime = regexp.MustCompile(`(?m)^\d\d:\d\d:\d\d `)
	padding = regexp.MustCompile(`(?m) +$`)
)

// run leaves out the times of log lines, and the spaces at the ends of lines.
func (c *fakeCluster) run(args string) ending {
	c.Helper()
	code, stdout, stderr := invoke(c.T, c.env, c.stdin, strings.Fields(args)...)
	return ending{code, padding.ReplaceAllString(stdout, ""), logTime.ReplaceAllString(stderr, "")}
}

// expect runs a command and compares stderr and stdout, in that order, with a text that starts on a new line.
func (c *fakeCluster) expect(args string, code int, output string) {
	c.Helper()
	ended := c.run(args)
	assert.Equal(c, output, "\n"+ended.stderr+ended.stdout, args)
	assert.Equal(c, code, ended.code, args)
}

func (c *fakeCluster) putYAML(resource, id, text string) {
	object := &unstructured.Unstructured{}
	require.NoError(c, yaml.Unmarshal([]byte(text), &object.Object))
	c.Put(resource, id, object)
}

// installPolicy stores as much of the policy for Ingresses as tells its settings.
func (c *fakeCluster) installPolicy(prefix, bridges, excluded string) {
	c.putYAML("mutatingpolicies", policy.Name(route.Ingress)+"-resolve", fmt.Sprintf(`
metadata: {annotations: {ingress-reconciler/annotation-prefix: %s, ingress-reconciler/bridges: %q}}
spec: {matchConditions: [{name: not-in-excluded-namespace, expression: "['%s']"}]}`, prefix, bridges, excluded))
}

func (c *fakeCluster) installCronJob(args string) {
	c.putYAML("cronjobs", "system/ingress-reconciler", fmt.Sprintf(`
spec:
  schedule: "* * * * *"
  jobTemplate: {spec: {template: {
    metadata: {labels: {app.kubernetes.io/name: ingress-reconciler}},
    spec: {containers: [{name: ingress-reconciler, args: ["%s"]}]}}}}`, strings.ReplaceAll(args, " ", `", "`)))
}

// annotate adds annotations to an Ingress.
func (c *fakeCluster) annotate(id string, annotations map[string]string) {
	c.Tamper("ingresses", id, func(object reconciletest.Object) {
		maps.Copy(annotations, object.GetAnnotations())
		object.SetAnnotations(annotations)
	})
}

// plainIngress stores one with no annotations.
func (c *fakeCluster) plainIngress(id, backend string) {
	c.Ingress(id, backend, "")
	c.Tamper("ingresses", id, func(object reconciletest.Object) { object.SetAnnotations(nil) })
}

// forbid refuses the requests whose description starts with one of the prefixes.
func (c *fakeCluster) forbid(prefixes ...string) {
	c.Inject(func(r reconciletest.Request) error {
		for _, prefix := range prefixes {
			if strings.HasPrefix(r.String(), prefix) {
				return reconciletest.ErrForbidden
			}
		}
		return nil
	})
}

func configFor(t *testing.T, env map[string]string, args string) *rest.Config {
	flags := &runFlags{}
	c := console{version: "v9", getenv: func(name string) string { return env[name] }, cluster: &flags.cluster}
	require.NoError(t, newRoot(c, flags).ParseFlags(strings.Fields(args+" --kubeconfig="+reconciletest.New(t).Kubeconfig())))
	cluster, err := c.restConfig()
	require.NoError(t, err)
	return cluster
}

func TestClusterFlagsReachTheClient(t *testing.T) {
	cluster := configFor(t, nil, "--as=ann --as-group=ops --qps=3 --burst=7 --request-timeout=5s")
	assert.Equal(t, rest.ImpersonationConfig{UserName: "ann", Groups: []string{"ops"}}, cluster.Impersonate)
	assert.Equal(t, "ingress-reconciler/v9 3 7 5s", fmt.Sprint(cluster.UserAgent, " ", cluster.QPS, cluster.Burst, cluster.Timeout))
	assert.Negative(t, configFor(t, nil, "").QPS)
	newCluster(t).expect("status --cluster nope", exitFailed, `
error: read the kubeconfig: cluster "nope" does not exist
`)
}

func TestCommandsSayWhyTheyHaveNoCluster(t *testing.T) {
	code, _, stderr := invoke(t, nil, "", "status")
	assert.Equal(t, exitFailed, code)
	assert.Equal(t, "error: "+errNoCluster.Error()+"\n", stderr)

	newCluster(t).expect("status --context nope", exitFailed, `
error: read the kubeconfig: context "nope" does not exist
`)
}

func TestRepliesAreCompressedOnlyOutsideAPod(t *testing.T) {
	assert.False(t, configFor(t, nil, "").DisableCompression)
	assert.True(t, configFor(t, map[string]string{"KUBERNETES_SERVICE_HOST": "127.0.0.1"}, "").DisableCompression)
}
