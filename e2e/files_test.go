//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
)

func inRoot(parts ...string) string {
	return filepath.Join(append([]string{stack.Root()}, parts...)...)
}

func readFile(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func writeFile(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// shell runs a program in a folder, with more environment, and returns its output.
func shell(t *testing.T, dir string, env []string, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	return strings.TrimSpace(output(t, cmd))
}

// paste runs a script as an administrator would, with kubectl and the binary on the path.
func paste(t *testing.T, dir, script string) string {
	t.Helper()
	kubectl, err := stack.Kubectl.Path(t.Context())
	require.NoError(t, err)
	path := strings.Join([]string{filepath.Dir(reconciler.Path), filepath.Dir(kubectl), os.Getenv("PATH")}, string(os.PathListSeparator))
	return shell(t, dir, []string{"PATH=" + path, "KUBECONFIG=" + cluster.Kubeconfig, "KUBERNETES_SERVICE_HOST="}, "bash", "-euo", "pipefail", "-c", script)
}
