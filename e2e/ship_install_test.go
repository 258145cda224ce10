//go:build e2e && ship

package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/policy"
)

// A stand-in without a schema: promtool is what checks the rules.
const prometheusRuleCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: prometheusrules.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  scope: Namespaced
  names: {kind: PrometheusRule, plural: prometheusrules}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}`

// overlay renders manifests/ with components, as a user's overlay would.
func overlay(t *testing.T, components ...string) string {
	dir := t.TempDir()
	manifests, err := filepath.Rel(dir, inRoot("manifests"))
	require.NoError(t, err)
	text := "resources: [" + manifests + "]\ncomponents:\n"
	for _, component := range components {
		text += "  - " + filepath.Join(manifests, "components", component) + "\n"
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte(text), 0o600))
	return kubectl(t, "kustomize", dir)
}

func helmCommand(t *testing.T, args ...string) *exec.Cmd {
	return exec.CommandContext(t.Context(), "helm", append(args, "--kubeconfig", cluster.Kubeconfig)...)
}

func helm(t *testing.T, args ...string) string {
	t.Helper()
	return output(t, helmCommand(t, args...))
}

// cleanSlate removes the policies and the binary's rights, so that only what a
// test installs is in force.
func cleanSlate(t *testing.T) {
	usePolicies(t)
	installed = ""
	require.NoError(t, cluster.InstallGatewayAPI(t.Context()))
	require.NoError(t, cluster.Apply(t.Context(), []byte(prometheusRuleCRD)))
	kubectl(t, "wait", "crd/prometheusrules.monitoring.coreos.com", "--for=condition=Established")
	kubectl(t, "delete", "clusterrole", "-l", "app.kubernetes.io/name=ingress-reconciler")
	kubectl(t, "delete", "clusterrolebinding/ingress-reconciler", "--ignore-not-found")
	t.Cleanup(func() {
		var err error
		reconciler, err = cluster.InstallReconciler(cleanupContext(t))
		require.NoError(t, err)
	})
}

func TestShipKustomizeInstalls(t *testing.T) {
	covered := map[string]bool{}
	for _, components := range [][]string{
		{},
		{"watch", "pushgateway", "monitoring", "network-policy", "placeholder-guard"},
		{"deployment", "classic"},
		{"watch", "namespaced"},
		{"bridges", "httproutes"},
		{"deployment", "bridges", "httproutes", "placeholder-guard", "namespaced"},
		{"classic", "deployment", "pushgateway", "namespaced"},
	} {
		t.Run(strings.Join(append([]string{"base"}, components...), "+"), func(t *testing.T) {
			cleanSlate(t)
			ns := useNamespace(t, "team-a")
			rendered := overlay(t, components...)
			// No controller here would finish deleting the namespace.
			_, withoutNamespace, _ := strings.Cut(rendered, "\n---\n")
			t.Cleanup(func() { require.NoError(t, cluster.Delete(cleanupContext(t), []byte(withoutNamespace))) })
			kubectl(t, "apply", "-f", writeFile(t, "install.yaml", rendered))

			options := stack.Policies(policy.CEL)
			options.Bridges, options.HTTPRoutes = slices.Contains(components, "bridges"), slices.Contains(components, "httproutes")
			if slices.Contains(components, "classic") {
				options.Flavor = policy.Classic
				assert.NotContains(t, rendered, "kind: MutatingPolicy")
			}
			if slices.Contains(components, "namespaced") {
				assert.NotContains(t, rendered, "kind: ClusterRoleBinding")
			}
			requireWorkloadRepairs(t, rendered, options, ns)
		})
		for _, component := range components {
			covered[component] = true
		}
	}
	all, err := os.ReadDir(inRoot("manifests", "components"))
	require.NoError(t, err)
	assert.Len(t, covered, len(all), "every component must be tested")
}

func TestShipChartInstalls(t *testing.T) {
	prefixed := stack.Policies(policy.Classic)
	prefixed.Prefix, prefixed.Namespaces, prefixed.PlaceholderGuard = "example.com", []string{"team-a", "123"}, true
	everything := stack.AllPolicies()
	everything.Cached, everything.PlaceholderGuard = []string{"team-a", "123"}, true
	excluding := stack.Policies(policy.CEL)
	excluding.Excluded = []string{"legacy"}
	require.NoError(t, cluster.EnsureNamespace(t.Context(), "123"))
	apply(t, `{apiVersion: v1, kind: Secret, metadata: {name: push, namespace: ingress-reconciler}, stringData: {user: u, password: p}}`)

	for name, c := range map[string]struct {
		values  string
		options policy.Options
	}{
		"defaults":   {"{}", stack.Policies(policy.CEL)},
		"everything": {`{bridges: true, httproutes: true, policy: {cacheNamespaces: [team-a, "123"], placeholderGuard: true}}`, everything},
		"namespaced": {`
mode: watch
annotationPrefix: example.com
namespaces: [team-a, "123"]
policy: {flavor: classic, placeholderGuard: true}
timeZone: Europe/Paris
suspend: true
image: {repository: example.com/ir, digest: "sha256:` + strings.Repeat("a", 64) + `"}
imagePullSecrets: [{name: pull}]
nodeSelector: {kubernetes.io/os: linux}
tolerations: [{operator: Exists}]`, prefixed},
		"monitored": {`
mode: deployment
excludeNamespaces: [legacy]
monitoring: {enabled: true, labels: {release: prometheus}}
networkPolicy: {enabled: true}
extraArgs: [--max-patches=50]
pushgateway: {url: "http://push.example:9091", labels: {cluster: "a: b"}, secret: {name: push, usernameKey: user, passwordKey: password}}`, excluding},
	} {
		t.Run(name, func(t *testing.T) {
			cleanSlate(t)
			ns := useNamespace(t, "team-a")
			release := strings.Repeat("r", 53-len(name)) + name
			notes := helm(t, "install", release, inRoot("manifests", "chart"), "-n", "ingress-reconciler", "-f", writeFile(t, "values.yaml", c.values))
			defer helm(t, "uninstall", release, "-n", "ingress-reconciler")
			assert.Contains(t, notes, "by hand")
			rendered := helm(t, "get", "manifest", release, "-n", "ingress-reconciler")

			printed, err := policy.Render(c.options)
			require.NoError(t, err)
			assert.Subset(t, decode(t, rendered), decode(t, string(printed)), "the chart's policies must be the binary's")
			requireWorkloadRepairs(t, rendered, c.options, ns)
		})
	}
}

func TestShipChartTakesOverAppliedPolicies(t *testing.T) {
	cleanSlate(t)
	kubectl(t, "apply", "-k", inRoot("policy"))
	helm(t, "install", "later", inRoot("manifests", "chart"), "-n", "ingress-reconciler", "--take-ownership", "--force-conflicts")
	defer helm(t, "uninstall", "later", "-n", "ingress-reconciler")
	requireWorkloadRepairs(t, helm(t, "get", "manifest", "later", "-n", "ingress-reconciler"), stack.Policies(policy.CEL), newNamespace(t))
}

func TestShipChartWithRolesAloneBridgesItsNamespaces(t *testing.T) {
	cleanSlate(t)
	ns, other := newNamespace(t), newNamespace(t)
	helm(t, "install", "roles", inRoot("manifests", "chart"), "-n", "ingress-reconciler", "--set", "bridges=true,namespaces={"+ns.name+","+other.name+"}")
	defer helm(t, "uninstall", "roles", "-n", "ingress-reconciler")
	rendered := helm(t, "get", "manifest", "roles", "-n", "ingress-reconciler")
	require.NotContains(t, rendered, "kind: ClusterRoleBinding")
	options := stack.Policies(policy.CEL)
	options.Namespaces = []string{ns.name}
	require.NoError(t, errors.Join(cluster.AggregateRoles(t.Context()), cluster.AwaitPolicies(t.Context(), options)))

	other.consentTo(ns.name)
	other.addService("far", "app=web")
	ns.create(annotate(stack.Ingress("web", "app=web"), "namespace", other.name))
	running := start(t, commandOf(t, podOf(t, rendered)))
	ns.awaitRepairEvents(1)
	assert.Equal(t, other.addresses("far"), ns.endpoints("web"))
	require.NoError(t, running.cmd.Process.Signal(syscall.SIGTERM))
	running.wait(0)
}

func TestShipChartRefusesWrongValues(t *testing.T) {
	for set, want := range map[string]string{
		"shedule=x": "shedule", "mode=cron": "mode", "annotationPrefix=a.io/": "annotationPrefix", "namespaces={a'b}": "namespaces",
		"image.digest=abc": "digest", "pushgateway.url=http://u:p@h": "url", "pushgateway.secret.tokenKey=t": "needs both a name",
		"bridges=true,policy.flavor=classic": "need policy.flavor cel",
	} {
		refusal := start(t, helmCommand(t, "template", inRoot("manifests", "chart"), "--set", set)).wait(1)
		assert.Contains(t, refusal.stderr.String(), want)
	}
}

func decode(t *testing.T, documents string) []*unstructured.Unstructured {
	objects, err := stack.Decode([]byte(documents))
	require.NoError(t, err)
	return objects
}

// podOf returns a pod of the one workload in the documents.
func podOf(t *testing.T, documents string) *corev1.Pod {
	var pods []*corev1.Pod
	for _, object := range decode(t, documents) {
		for _, path := range []string{"spec.template", "spec.jobTemplate.spec.template"} {
			if template, found, _ := unstructured.NestedMap(object.Object, strings.Split(path, ".")...); found {
				pod := &corev1.Pod{}
				require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(template, pod))
				pod.Name, pod.Namespace = "pod", object.GetNamespace()
				pods = append(pods, pod)
			}
		}
	}
	require.Len(t, pods, 1)
	return pods[0]
}

// commandOf does the kubelet's part: it gives the binary the container's
// arguments, environment and mounts, and the pod's ServiceAccount. Only
// addresses are changed, to loopback ones.
func commandOf(t *testing.T, pod *corev1.Pod) *exec.Cmd {
	ctx, core, container := t.Context(), cluster.Client.CoreV1(), pod.Spec.Containers[0]
	secret := func(name string) map[string][]byte {
		found, err := core.Secrets(pod.Namespace).Get(ctx, name, metav1.GetOptions{})
		require.NoError(t, err)
		return found.Data
	}
	kubeconfig, err := cluster.KubeconfigFor(ctx, pod.Namespace, pod.Spec.ServiceAccountName)
	require.NoError(t, err)
	cmd := stack.Reconciler{Path: reconciler.Path, Kubeconfig: kubeconfig}.Command(ctx, container.Args...)
	for _, source := range container.EnvFrom {
		config, err := core.ConfigMaps(pod.Namespace).Get(ctx, source.ConfigMapRef.Name, metav1.GetOptions{})
		require.NoError(t, err)
		for name, value := range config.Data {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	for _, variable := range container.Env {
		from := variable.ValueFrom.SecretKeyRef
		cmd.Env = append(cmd.Env, variable.Name+"="+string(secret(from.Name)[from.Key]))
	}
	for i, mount := range container.VolumeMounts {
		for key, value := range secret(pod.Spec.Volumes[i].Secret.SecretName) {
			for j := range cmd.Args {
				cmd.Args[j] = strings.Replace(cmd.Args[j], mount.MountPath+"/"+key, writeFile(t, key, string(value)), 1)
			}
		}
	}
	address, _ := stack.FreeAddress()
	cmd.Args = append(cmd.Args, "--listen-address", address)
	if strings.Contains(strings.ToLower(fmt.Sprint(cmd.Args[1:], cmd.Env)), "pushgateway") {
		cmd.Args = append(cmd.Args, pushFlags(t)...)
	}
	return cmd
}

// awaitRepairEvents returns once a pass has nothing left that a signal could cut short.
func (n namespace) awaitRepairEvents(count int) {
	eventually(n.t, "the Events of the repairs", func() bool { return len(n.events("BackendUpdated")) >= count })
}

func requireWorkloadRepairs(t *testing.T, rendered string, options policy.Options, ns namespace) {
	pod := podOf(t, rendered)
	pods := cluster.Client.CoreV1().Pods(pod.Namespace)
	_, err := pods.Create(t.Context(), pod, dryCreate)
	require.NoError(t, err)
	lax := pod.DeepCopy()
	lax.Spec.SecurityContext = nil
	_, err = pods.Create(t.Context(), lax, dryCreate)
	require.ErrorContains(t, err, `PodSecurity "restricted`, "the namespace must enforce what the pod passes")

	options.Namespaces = []string{ns.name}
	require.NoError(t, cluster.AggregateRoles(t.Context()))
	require.NoError(t, cluster.AwaitPolicies(t.Context(), options))
	require.NoError(t, cluster.AwaitAccess(t.Context(), "system:serviceaccount:"+pod.Namespace+":"+pod.Spec.ServiceAccountName,
		authorizationv1.ResourceAttributes{Namespace: ns.name, Verb: "list", Resource: "services"}, true))

	ns.addService("web-1", "app=web")
	ingress := stack.Ingress("web", "")
	ingress.Annotations[options.Prefix+"/backend-match-labels"] = "app=web"
	ns.create(ingress)
	repairs := 1
	if options.HTTPRoutes {
		ns.createRoute(stack.HTTPRoute("web", "app=web"))
		repairs++
	}
	if options.Bridges {
		require.Contains(t, fmt.Sprint(pod.Spec.Containers[0].Args), "--watch")
		ns.create(annotate(stack.Ingress("spread", "app=web"), "strategy", "round-robin"))
		repairs++
	}
	ns.replaceService("web-1", "web-2", "app=web")

	running := start(t, commandOf(t, pod))
	awaitRepairs := func(name string) {
		ns.awaitBackend("web", name)
		if options.HTTPRoutes {
			eventually(t, "the HTTPRoute repaired", func() bool { return ns.refs("web") == name })
		}
		if options.Bridges {
			ns.awaitEndpoints("spread", ns.addresses(name))
		}
	}
	awaitRepairs("web-2")
	ns.awaitRepairEvents(repairs)
	if strings.Contains(fmt.Sprint(pod.Spec.Containers[0].Args), "--watch") {
		ns.replaceService("web-2", "web-3", "app=web")
		awaitRepairs("web-3")
		require.NoError(t, running.cmd.Process.Signal(syscall.SIGTERM))
	}
	assert.Contains(t, running.wait(0).stdout.String(), fmt.Sprint(repairs, " annotated"))
	assert.Contains(t, running.stdout.String(), " repaired")
	assert.NotContains(t, running.stderr.String(), "Could not")
	assert.Equal(t, slices.Contains(running.cmd.Args, "--push-job"), len(pushed(t)) > 0)
	kubectl(t, "delete", "services,endpointslices,events", "-n", ns.name, "--all")
}
