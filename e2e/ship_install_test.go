//go:build e2e && ship

package e2e

import (
	"fmt"
	"os/exec"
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

// These are stand-ins without a schema: promtool is what checks the rules.
const monitoringCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]s.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  scope: Namespaced
  names: {kind: %[1]s, plural: %[2]s}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}`

// cleanSlate removes the policies and the binary's rights, so that only what a
// test installs is in force.
func cleanSlate(t *testing.T) {
	usePolicies(t)
	installed = ""
	require.NoError(t, cluster.InstallGatewayAPI(t.Context()))
	for kind, plural := range map[string]string{"PrometheusRule": "prometheusrules", "PodMonitor": "podmonitors"} {
		require.NoError(t, cluster.Apply(t.Context(), fmt.Appendf(nil, monitoringCRD, kind, plural)))
		kubectl(t, "wait", "crd/"+plural+".monitoring.coreos.com", "--for=condition=Established")
	}
	kubectl(t, "delete", "clusterrole", "-l", "app.kubernetes.io/name=ingress-reconciler")
	kubectl(t, "delete", "clusterrolebinding/ingress-reconciler", "--ignore-not-found")
	t.Cleanup(func() {
		var err error
		reconciler, err = cluster.InstallReconciler(cleanupContext(t))
		require.NoError(t, err)
	})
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
		if from := variable.ValueFrom; from != nil {
			variable.Value = string(secret(from.SecretKeyRef.Name)[from.SecretKeyRef.Key])
		}
		cmd.Env = append(cmd.Env, variable.Name+"="+variable.Value)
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
	withGateway := len(options.Kinds()) > 1
	if withGateway {
		route := stack.HTTPRoute("web", "")
		route.Annotations = ingress.Annotations
		ns.createRoute(route)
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
		if withGateway {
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
