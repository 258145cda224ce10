//go:build e2e

package suite

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
)

// InRoot returns a path in the checkout.
func InRoot(parts ...string) string {
	return filepath.Join(append([]string{stack.Root()}, parts...)...)
}

// ReadFile returns a file's text.
func ReadFile(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// WriteFile writes a file that lasts until the test ends, and returns its path.
func WriteFile(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// Shell runs a program in a folder, with more environment, and returns its output.
func Shell(t *testing.T, dir string, env []string, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), env...)
	return strings.TrimSpace(Output(t, cmd))
}

// Paste runs a script as an administrator would, with kubectl and the binary on the path.
func Paste(t *testing.T, dir, script string) string {
	t.Helper()
	return PasteWith(t, Admin(), dir, script)
}

// PasteWith is Paste with this binary and its kubeconfig.
func PasteWith(t *testing.T, binary stack.Reconciler, dir, script string) string {
	t.Helper()
	kubectl, err := stack.Kubectl.Path(t.Context())
	require.NoError(t, err)
	folders := []string{filepath.Dir(binary.Path), filepath.Dir(kubectl), os.Getenv("PATH")}
	env := []string{
		"PATH=" + strings.Join(folders, string(os.PathListSeparator)),
		"KUBECONFIG=" + binary.Kubeconfig,
		"KUBERNETES_SERVICE_HOST=",
	}
	return Shell(t, dir, env, "bash", "-euo", "pipefail", "-c", script)
}
