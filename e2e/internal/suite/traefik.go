//go:build e2e

package suite

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
)

// TraefikAddress is free in any suite that has a network namespace of its own.
const TraefikAddress = "127.0.0.1:8000"

// StartTraefik serves Ingresses with Traefik's defaults, apart from the arguments.
func StartTraefik(t *testing.T, args ...string) {
	path, err := exec.LookPath("traefik")
	require.NoError(t, err)
	args = append([]string{"--entrypoints.web.address=" + TraefikAddress, "--global.checknewversion=false", "--providers.kubernetesingress"}, args...)
	traefik, err := Cluster().Launch(t.Context(), path, args, []string{"KUBECONFIG=" + Cluster().Kubeconfig}, stack.Listens(TraefikAddress))
	require.NoError(t, err)
	t.Cleanup(func() {
		if traefik.Kill(); t.Failed() {
			t.Log(traefik.Tail())
		}
	})
}

// Ask returns who answered a request through Traefik, or else the status code or the error.
func Ask(ctx context.Context, host string) string {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+TraefikAddress, nil)
	if err != nil {
		return err.Error()
	}
	request.Host = host + ".example.com"
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return fmt.Sprint(response.StatusCode)
	}
	return string(body)
}

// AwaitAnswer waits until Ask returns this.
func AwaitAnswer(t *testing.T, host, want string) {
	t.Helper()
	require.NoError(t, stack.Await(t.Context(), func(context.Context) error {
		if got := Ask(t.Context(), host); got != want {
			return fmt.Errorf("%s answers %s, not %s", host, got, want)
		}
		return nil
	}))
}
