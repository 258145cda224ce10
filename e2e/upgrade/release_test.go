//go:build e2e && ship

package upgrade

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	"github.com/myorg/ingress-reconciler/policy"
)

const (
	// lastRelease is the commit that this one has to stay compatible with.
	lastRelease = "5287e94"
	// secondRelease had pins, and kept no record on a route.
	secondRelease = "d70f72f"
	// firstRelease stored routes and bridges that clusters may still hold.
	firstRelease = "6352954"
)

var releases = []string{firstRelease, secondRelease, lastRelease}

// release returns a checkout of a release, and its binary without credentials.
func release(t *testing.T, commit string) (dir string, binary stack.Reconciler) {
	dir = filepath.Join(suite.Dir(), "release-"+commit)
	binary = stack.Reconciler{Path: filepath.Join(dir, "ingress-reconciler"), Kubeconfig: os.DevNull}
	if _, err := os.Stat(binary.Path); err != nil {
		suite.Shell(t, stack.Root(), nil, "sh", "-ec", `mkdir -p "$0"; git archive -o "$0.tar" "$1"; tar -C "$0" -xf "$0.tar"`, dir, commit)
		suite.Shell(t, dir, nil, "go", "build", "./cmd/ingress-reconciler")
	}
	return dir, binary
}

// useRelease puts the policies of a release in force, and returns its binary with the reconciler's rights.
func useRelease(t *testing.T, commit string, options policy.Options, flags ...string) stack.Reconciler {
	_, binary := release(t, commit)
	binary.Kubeconfig = suite.Reconciler().Kubeconfig
	suite.UsePolicies(t)
	suite.ForgetPolicies()
	printed := suite.Output(t, binary.Command(t.Context(), append([]string{"policy", "--flavor", string(options.Flavor)}, flags...)...))
	require.NoError(t, suite.Cluster().Apply(t.Context(), []byte(printed)))
	require.NoError(t, suite.Cluster().AwaitPolicies(t.Context(), options))
	return binary
}

// downloadReleases fetches the modules that release needs to build each one.
func downloadReleases(ctx context.Context) error {
	const script = `dir=$(mktemp -d); trap 'rm -r "$dir"' EXIT
		git archive "$0" go.mod go.sum | tar -C "$dir" -x
		go -C "$dir" mod download`
	for _, commit := range releases {
		cmd := exec.CommandContext(ctx, "sh", "-ec", script, commit)
		cmd.Dir = stack.Root()
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("download the modules of %s: %w\n%s", commit, err, output)
		}
	}
	return nil
}
