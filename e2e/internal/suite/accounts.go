//go:build e2e

package suite

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/client-go/rest"
)

const editRoutes = `{apiGroups: ["", networking.k8s.io], resources: [ingresses, services], verbs: [get, list, create, patch]}`

// TenantWithoutEndpoints returns the kubeconfig of a user who may edit the routes here, and not list EndpointSlices.
func (n Namespace) TenantWithoutEndpoints() string { return n.userWith("editor", "["+editRoutes+"]") }

// Tenant returns the kubeconfig of a user who may edit the routes here, and has this as its context's namespace.
func (n Namespace) Tenant() string {
	kubeconfig := n.userWith("tenant", "["+editRoutes+", {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list]}]")
	KubectlWith(n.T, kubeconfig, "config", "set-context", "--current", "--namespace", n.Name)
	return kubeconfig
}

// Reader returns a flag for a user who may only get Ingresses and list Services here, and so cannot tell what is ready.
func (n Namespace) Reader() string {
	return "--kubeconfig=" + n.userWith("reader", `[{apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [get]}, {apiGroups: [""], resources: [services], verbs: [list]}]`)
}

// userWith returns the kubeconfig of a new ServiceAccount that has these rules here.
func (n Namespace) userWith(name, rules string) string {
	Apply(n.T, fmt.Sprintf(`
{apiVersion: v1, kind: ServiceAccount, metadata: {name: %[2]s, namespace: %[1]s}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: %[2]s, namespace: %[1]s}
rules: %[3]s
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: %[2]s, namespace: %[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: %[2]s}
subjects: [{kind: ServiceAccount, name: %[2]s, namespace: %[1]s}]`, n.Name, name, rules))
	return n.kubeconfigOf(name)
}

func (n Namespace) kubeconfigOf(account string) string {
	require.NoError(n.T, Cluster().AwaitAccess(n.T.Context(), "system:serviceaccount:"+n.Name+":"+account,
		authorizationv1.ResourceAttributes{Namespace: n.Name, Verb: "list", Resource: "services"}, true))
	kubeconfig, err := Cluster().KubeconfigFor(n.T.Context(), n.Name, account)
	require.NoError(n.T, err)
	return kubeconfig
}

// Account makes a ServiceAccount that has the shipped rules in one namespace only.
func (n Namespace) Account() (kubeconfig string) {
	Apply(n.T, fmt.Sprintf(`
apiVersion: v1
kind: ServiceAccount
metadata: {name: local, namespace: %[1]s}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: local, namespace: %[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ingress-reconciler}
subjects: [{kind: ServiceAccount, name: local, namespace: %[1]s}]`, n.Name))
	return n.kubeconfigOf("local")
}

// WriteKubeconfig saves the config, and returns the file's path.
func WriteKubeconfig(t *testing.T, config *rest.Config) string {
	path, err := Cluster().WriteKubeconfig(config)
	require.NoError(t, err)
	return path
}

// Allow gives the binary a component's permissions until the test ends.
func Allow(t *testing.T, component string) {
	require.NoError(t, Cluster().Allow(t.Context(), component, true))
	t.Cleanup(func() { require.NoError(t, Cluster().Allow(CleanupContext(t), component, false)) })
}

// ForbidWatching takes that verb from the binary until the test ends.
func ForbidWatching(t *testing.T) {
	require.NoError(t, Cluster().AllowWatching(t.Context(), false))
	t.Cleanup(func() { require.NoError(t, Cluster().AllowWatching(CleanupContext(t), true)) })
}
