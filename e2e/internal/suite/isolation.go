//go:build e2e

package suite

import (
	"context"
	"fmt"
	"net"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
)

// isolatedVariable is set for the process that MainIsolated starts in the network namespace.
const isolatedVariable = "E2E_IN_OWN_NETWORK"

// PodIPs are for EndpointSlices, which refuse the usual loopback addresses. In an isolated
// suite, loopback has these and the cluster IPs, so a test can listen on any of them.
const PodIPs = "203.0.113.0/24"

// MainIsolated is Main for a suite that runs the binary as the manifests do, and so with
// probes. It starts the suite again in a network namespace that has only loopback, where no
// probe can leave the machine. Nothing can be downloaded there, so the given functions run
// first. Linux only.
func MainIsolated(m *testing.M, downloads ...func(context.Context) error) {
	if os.Getenv(isolatedVariable) != "" {
		exitOn(checkIsolation())
		Main(m)
		return
	}
	for _, download := range append(downloads, stack.Download) {
		exitOn(download(context.Background()))
	}
	script := InRoot("scripts", "in-netns.sh")
	addAddresses := fmt.Sprintf(`ip address add %s dev lo && ip address add %s dev lo && exec "$@"`, stack.DefaultServiceRange, PodIPs)
	args := append([]string{script, "sh", "-c", addAddresses, "sh"}, os.Args...)
	exitOn(syscall.Exec(script, args, append(os.Environ(), isolatedVariable+"=1")))
}

// RequireIsolation ends a test that is about to make probes, unless MainIsolated runs its suite.
func RequireIsolation(t *testing.T) {
	t.Helper()
	require.NoError(t, checkIsolation())
}

func checkIsolation() error {
	if os.Getenv(isolatedVariable) == "" {
		return fmt.Errorf("%s makes probes, so its TestMain must call suite.MainIsolated", os.Args[0])
	}
	interfaces, err := net.Interfaces()
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			return fmt.Errorf("this is not a network namespace of the suite's own: %s is up", i.Name)
		}
	}
	return err
}
