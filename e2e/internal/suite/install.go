//go:build e2e

package suite

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
)

// HelmCommand returns a run of Helm as an administrator. "template" needs no control plane.
func HelmCommand(t *testing.T, args ...string) *exec.Cmd {
	kubeconfig := os.DevNull
	if args[0] != "template" {
		kubeconfig = Cluster().Kubeconfig
	}
	return exec.CommandContext(t.Context(), "helm", append(args, "--kubeconfig", kubeconfig)...)
}

// Helm requires that HelmCommand succeeds, and returns its output.
func Helm(t *testing.T, args ...string) string {
	t.Helper()
	return Output(t, HelmCommand(t, args...))
}

// WithImage sets the one value that the chart requires.
const WithImage = "--set=image.repository=example.com/ir"

// InstallChart installs the release ingress-reconciler of a checkout until the test ends, and returns its manifest.
func InstallChart(t *testing.T, checkout string, args ...string) string {
	Kubectl(t, "delete", "--ignore-not-found", "-f", InRoot("manifests", "base", "rbac.yaml"))
	Helm(t, append([]string{"install", "ingress-reconciler", filepath.Join(checkout, "manifests", "chart"), "-n", "ingress-reconciler", WithImage}, args...)...)
	t.Cleanup(func() {
		Output(t, exec.CommandContext(CleanupContext(t), "helm", "uninstall", "ingress-reconciler", "-n", "ingress-reconciler", "--kubeconfig", Cluster().Kubeconfig))
	})
	require.NoError(t, Cluster().AggregateRoles(t.Context()))
	return Helm(t, "get", "manifest", "ingress-reconciler", "-n", "ingress-reconciler")
}

// UpgradeChartAsItIs applies the release again, and takes back what has been changed by hand.
func UpgradeChartAsItIs(t *testing.T) {
	args := []string{"upgrade", "ingress-reconciler", InRoot("manifests", "chart"), "-n", "ingress-reconciler", "--reset-then-reuse-values"}
	if strings.HasPrefix(Output(t, exec.CommandContext(t.Context(), "helm", "version", "--short")), "v4") {
		args = append(args, "--force-conflicts")
	}
	Helm(t, args...)
	require.NoError(t, Cluster().AggregateRoles(t.Context()))
}

// monitoringCRD is a stand-in without a schema: promtool is what checks the rules.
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

// CleanSlate removes the policies and the binary's rights, so that only what a
// test installs is in force.
func CleanSlate(t *testing.T) {
	UsePolicies(t)
	ForgetPolicies()
	require.NoError(t, Cluster().InstallGatewayAPI(t.Context()))
	for kind, plural := range map[string]string{"PrometheusRule": "prometheusrules", "PodMonitor": "podmonitors"} {
		require.NoError(t, Cluster().Apply(t.Context(), fmt.Appendf(nil, monitoringCRD, kind, plural)))
		Kubectl(t, "wait", "crd/"+plural+".monitoring.coreos.com", "--for=condition=Established")
	}
	Kubectl(t, "delete", "clusterrole", "-l", "app.kubernetes.io/name=ingress-reconciler")
	Kubectl(t, "delete", "clusterrolebinding/ingress-reconciler", "--ignore-not-found")
	t.Cleanup(func() { reinstallReconciler(t) })
}

// Decode returns the objects in YAML documents.
func Decode(t *testing.T, documents string) []*unstructured.Unstructured {
	objects, err := stack.Decode([]byte(documents))
	require.NoError(t, err)
	return objects
}

// PodOf returns a pod of the one workload in the documents.
func PodOf(t *testing.T, documents string) *corev1.Pod {
	var pods []*corev1.Pod
	for _, object := range Decode(t, documents) {
		for _, path := range []string{"spec.template", "spec.jobTemplate.spec.template"} {
			template, found, _ := unstructured.NestedMap(object.Object, strings.Split(path, ".")...)
			if found {
				pod := &corev1.Pod{}
				require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(template, pod))
				pod.Name = "pod"
				pod.Namespace = object.GetNamespace()
				pods = append(pods, pod)
			}
		}
	}
	require.Len(t, pods, 1)
	return pods[0]
}

// CommandOf does the kubelet's part: it gives the binary the container's
// arguments, environment and mounts, and the pod's ServiceAccount. Only
// addresses are changed, to loopback ones. The manifests turn probes on, so the suite must be isolated.
func CommandOf(t *testing.T, pod *corev1.Pod) *exec.Cmd {
	RequireIsolation(t)
	ctx := t.Context()
	core := Cluster().Client.CoreV1()
	container := pod.Spec.Containers[0]
	secret := func(name string) map[string][]byte {
		found, err := core.Secrets(pod.Namespace).Get(ctx, name, metav1.GetOptions{})
		require.NoError(t, err)
		return found.Data
	}
	kubeconfig, err := Cluster().KubeconfigFor(ctx, pod.Namespace, pod.Spec.ServiceAccountName)
	require.NoError(t, err)
	cmd := stack.Reconciler{Path: Reconciler().Path, Kubeconfig: kubeconfig}.Command(ctx, container.Args...)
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
				cmd.Args[j] = strings.Replace(cmd.Args[j], mount.MountPath+"/"+key, WriteFile(t, key, string(value)), 1)
			}
		}
	}
	address, _ := stack.FreeAddress()
	cmd.Args = append(cmd.Args, "--listen-address", address)
	settings := strings.ToLower(fmt.Sprint(cmd.Args[1:], cmd.Env))
	if strings.Contains(settings, "pushgateway") {
		cmd.Args = append(cmd.Args, PushFlags(t)...)
	}
	return cmd
}

// OverlayOf writes a user's overlay of a checkout. An item with = in it is a setting
// for the ConfigMap, and any other a component.
func OverlayOf(t *testing.T, checkout string, items ...string) (dir string) {
	dir = t.TempDir()
	manifests, err := filepath.Rel(dir, filepath.Join(checkout, "manifests"))
	require.NoError(t, err)
	var components, settings string
	for _, item := range items {
		if strings.Contains(item, "=") {
			settings += strconv.Quote("INGRESS_RECONCILER_"+item) + ","
		} else {
			components += filepath.Join(manifests, "components", item) + ","
		}
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), fmt.Appendf(nil, `resources: [%s]
components: [%s]
configMapGenerator: [{name: ingress-reconciler, namespace: ingress-reconciler, behavior: merge, literals: [%s]}]`, manifests, components, settings), 0o600))
	return dir
}

// ApplyOverlay installs such an overlay until the test ends, and returns what it rendered.
func ApplyOverlay(t *testing.T, checkout string, items ...string) string {
	rendered := Kubectl(t, "kustomize", OverlayOf(t, checkout, items...))
	// No controller here would finish deleting the namespace.
	_, withoutNamespace, _ := strings.Cut(rendered, "\n---\n")
	t.Cleanup(func() { require.NoError(t, Cluster().Delete(CleanupContext(t), []byte(withoutNamespace))) })
	Kubectl(t, "apply", "-f", WriteFile(t, "install.yaml", rendered))
	return rendered
}
