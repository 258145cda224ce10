//go:build e2e && ship

package install

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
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

func TestShipImage(t *testing.T) {
	dir := t.TempDir()
	storage := []string{"--storage-driver=vfs", "--root=" + dir + "/storage", "--runroot=" + dir + "/run"}
	env := []string{"BUILDAH_ISOLATION=chroot"}
	buildah := func(args ...string) string { return suite.Shell(t, dir, env, "buildah", append(storage, args...)...) }

	// The builder image is this machine's shell and certificates. Go and its
	// caches are mounted, so nothing is pulled or downloaded.
	suite.Shell(t, stack.Root(), nil, "go", "mod", "download")
	builder := buildah("from", "scratch")
	files := regexp.MustCompile(`/\S+`).FindAllString(suite.Shell(t, dir, nil, "ldd", "/bin/sh"), -1)
	suite.Shell(t, dir, nil, "cp", append(files, "/bin/sh", "/etc/ssl/certs/ca-certificates.crt", "--parents", "--dereference", "-t", buildah("mount", builder))...)
	buildah("config", "--env=PATH=/go/bin:/bin", "--env=GOCACHE=/cache", "--env=GOMODCACHE=/modules", "--env=GOPROXY=off", "--env=GOTMPDIR=/cache", builder)
	buildah("commit", "--quiet", builder, "localhost/builder")

	suite.Shell(t, stack.Root(), env, "make", "image", "ENGINE=buildah "+strings.Join(storage, " "), "IMAGE=localhost/ir", "VERSION="+testVersion,
		"ARGS=--pull-never --build-arg BUILDER_IMAGE=localhost/builder"+
			" -v "+goEnv(t, "GOROOT")+":/go:ro -v "+goEnv(t, "GOCACHE")+":/cache -v "+goEnv(t, "GOMODCACHE")+":/modules")

	var image struct {
		OCIv1 struct {
			Config struct {
				Entrypoint []string
				Labels     map[string]string
			}
		}
	}
	require.NoError(t, json.Unmarshal([]byte(buildah("inspect", "--type=image", "localhost/ir")), &image))
	assert.Equal(t, testVersion, image.OCIv1.Config.Labels["org.opencontainers.image.version"])
	container := buildah("from", "--pull-never", "localhost/ir")
	assert.FileExists(t, buildah("mount", container)+"/etc/ssl/certs/ca-certificates.crt")

	// Only the image's user can read these credentials, and nobody but root the other file.
	mount := t.TempDir()
	ns := suite.SetUp(t)
	ns.AddStale("web")
	kubeconfig := suite.KubectlWith(t, suite.Reconciler().Kubeconfig, "config", "view", "--flatten")
	for _, name := range []string{"user", "root"} {
		require.NoError(t, os.WriteFile(filepath.Join(mount, name), []byte(kubeconfig), 0o600))
	}
	require.NoError(t, errors.Join(os.Chown(filepath.Join(mount, "user"), 65532, 65532), os.Chmod(mount, 0o755)))
	runIn := func(file string) *suite.Execution {
		cmd := exec.CommandContext(t.Context(), "buildah", append(storage, "run", "--isolation=chroot", "-v", mount+":/config:ro", container, "--",
			image.OCIv1.Config.Entrypoint[0], "--kubeconfig=/config/"+file)...)
		return suite.Start(t, cmd)
	}
	assert.Contains(t, runIn("root").Wait(1).Stderr.String(), "permission denied")
	assert.Contains(t, runIn("user").Wait(0).Stdout.String(), "1 repaired")
}
