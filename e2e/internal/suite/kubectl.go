//go:build e2e

package suite

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
)

// Kubectl runs the real kubectl as an administrator.
func Kubectl(t *testing.T, args ...string) string {
	t.Helper()
	return KubectlWith(t, Cluster().Kubeconfig, args...)
}

// KubectlWith is Kubectl as the user of a kubeconfig.
func KubectlWith(t *testing.T, kubeconfig string, args ...string) string {
	t.Helper()
	path, err := stack.Kubectl.Path(t.Context())
	require.NoError(t, err)
	return Output(t, exec.CommandContext(t.Context(), path, append(args, "--kubeconfig", kubeconfig, "--cache-dir", Cluster().Dir)...))
}

// Output requires that a program succeeds, and returns its stdout.
func Output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	return Start(t, cmd).Wait(0).Stdout.String()
}
