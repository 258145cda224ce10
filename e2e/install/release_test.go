//go:build e2e && ship

package install

import (
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
)

const testVersion = "v0.0.7"

func goEnv(t *testing.T, name string) string {
	return suite.Shell(t, stack.Root(), nil, "go", "env", name)
}

// requireMainJob has a binary install its own policies and repair an Ingress,
// from a folder outside the checkout.
func requireMainJob(t *testing.T, path string) {
	invoke := func(args ...string) string {
		return suite.Shell(t, t.TempDir(), []string{"KUBECONFIG=" + suite.Reconciler().Kubeconfig}, path, args...)
	}
	assert.Equal(t, "ingress-reconciler "+testVersion, invoke("--version"))
	suite.UsePolicies(t)
	suite.ForgetPolicies()
	require.NoError(t, suite.Cluster().Apply(t.Context(), []byte(invoke("policy"))))
	require.NoError(t, suite.Cluster().AwaitPolicies(t.Context(), stack.Policies("cel")))
	ns := suite.NewNamespace(t)
	ns.AddStale("web")
	assert.Contains(t, invoke(), "1 repaired")
	assert.Equal(t, "web-new", ns.Backend("web"))
}

func TestShipDist(t *testing.T) {
	dist := func() string {
		dir := t.TempDir()
		suite.Shell(t, stack.Root(), nil, "make", "dist", "VERSION="+testVersion, "IMAGE=example.com/ir:"+testVersion, "ARGS=-out "+dir)
		return dir
	}
	dir := dist()
	checksums := suite.ReadFile(t, filepath.Join(dir, "checksums.txt"))
	assert.Equal(t, checksums, suite.ReadFile(t, filepath.Join(dist(), "checksums.txt")), "a second build must give the same bytes")
	assert.Equal(t, 6, strings.Count(suite.Shell(t, dir, nil, "sha256sum", "--check", "checksums.txt"), ": OK"))
	assert.Equal(t, "example.com/ir:"+testVersion, suite.PodOf(t, suite.ReadFile(t, filepath.Join(dir, "install.yaml"))).Spec.Containers[0].Image)
	assert.Contains(t, suite.ReadFile(t, filepath.Join(dir, "sbom.cdx.json")), "pkg:golang/k8s.io/client-go@v")

	suite.Shell(t, dir, nil, "tar", "-xzf", "ingress-reconciler_"+testVersion+"_"+runtime.GOOS+"_"+runtime.GOARCH+".tar.gz")
	requireMainJob(t, filepath.Join(dir, "ingress-reconciler"))
}

// This installs the last commit. Its dependencies come from the module cache.
func TestShipGoInstall(t *testing.T) {
	const module = "github.com/myorg/ingress-reconciler"
	dir := t.TempDir()
	suite.Shell(t, stack.Root(), nil, "go", "mod", "download")
	suite.Shell(t, dir, nil, "git", "clone", "--quiet", stack.Root(), "repository")
	suite.Shell(t, dir, nil, "git", "-C", "repository", "tag", "--force", testVersion)
	suite.Shell(t, dir, []string{
		"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://" + dir + "/repository.insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
		"GOPROXY=file://" + goEnv(t, "GOMODCACHE") + "/cache/download", "GONOPROXY=" + module, "GOSUMDB=off",
		"GOMODCACHE=" + dir + "/modules", "GOBIN=" + dir,
		// The release's compiler settings, so that its packages are not compiled again.
		"GOFLAGS=-modcacherw -trimpath -gcflags=all=-dwarf=false", "CGO_ENABLED=0",
	}, "go", "install", module+"/cmd/ingress-reconciler@"+testVersion)
	requireMainJob(t, filepath.Join(dir, "ingress-reconciler"))
}
