//go:build e2e && ship

package e2e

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
)

const testVersion = "v0.0.7"

func goEnv(t *testing.T, name string) string { return shell(t, stack.Root(), nil, "go", "env", name) }

// requireMainJob has a binary install its own policies and repair an Ingress,
// from a folder outside the checkout.
func requireMainJob(t *testing.T, path string) {
	invoke := func(args ...string) string {
		return shell(t, t.TempDir(), []string{"KUBECONFIG=" + reconciler.Kubeconfig}, path, args...)
	}
	assert.Equal(t, "ingress-reconciler "+testVersion, invoke("--version"))
	usePolicies(t)
	installed = ""
	require.NoError(t, cluster.Apply(t.Context(), []byte(invoke("policy"))))
	require.NoError(t, cluster.AwaitPolicies(t.Context(), stack.Policies("cel")))
	ns := newNamespace(t)
	ns.addStale("web")
	assert.Contains(t, invoke(), "1 repaired")
	assert.Equal(t, "web-new", ns.backend("web"))
}

func TestShipDist(t *testing.T) {
	dist := func() string {
		dir := t.TempDir()
		shell(t, stack.Root(), nil, "make", "dist", "VERSION="+testVersion, "IMAGE=example.com/ir:"+testVersion, "ARGS=-out "+dir)
		return dir
	}
	dir := dist()
	checksums := readFile(t, filepath.Join(dir, "checksums.txt"))
	assert.Equal(t, checksums, readFile(t, filepath.Join(dist(), "checksums.txt")), "a second build must give the same bytes")
	assert.Equal(t, 6, strings.Count(shell(t, dir, nil, "sha256sum", "--check", "checksums.txt"), ": OK"))
	assert.Equal(t, "example.com/ir:"+testVersion, podOf(t, readFile(t, filepath.Join(dir, "install.yaml"))).Spec.Containers[0].Image)
	assert.Contains(t, readFile(t, filepath.Join(dir, "sbom.cdx.json")), "pkg:golang/k8s.io/client-go@v")

	shell(t, dir, nil, "tar", "-xzf", "ingress-reconciler_"+testVersion+"_"+runtime.GOOS+"_"+runtime.GOARCH+".tar.gz")
	requireMainJob(t, filepath.Join(dir, "ingress-reconciler"))
}

// This installs the last commit. Its dependencies come from the module cache.
func TestShipGoInstall(t *testing.T) {
	const module = "github.com/myorg/ingress-reconciler"
	dir := t.TempDir()
	shell(t, stack.Root(), nil, "go", "mod", "download")
	shell(t, dir, nil, "git", "clone", "--quiet", stack.Root(), "repository")
	shell(t, dir, nil, "git", "-C", "repository", "tag", "--force", testVersion)
	shell(t, dir, []string{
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
	buildah := func(args ...string) string { return shell(t, dir, env, "buildah", append(storage, args...)...) }

	// The builder image is this machine's shell and certificates. Go and its
	// caches are mounted, so nothing is pulled or downloaded.
	shell(t, stack.Root(), nil, "go", "mod", "download")
	builder := buildah("from", "scratch")
	files := regexp.MustCompile(`/\S+`).FindAllString(shell(t, dir, nil, "ldd", "/bin/sh"), -1)
	shell(t, dir, nil, "cp", append(files, "/bin/sh", "/etc/ssl/certs/ca-certificates.crt", "--parents", "--dereference", "-t", buildah("mount", builder))...)
	buildah("config", "--env=PATH=/go/bin:/bin", "--env=GOCACHE=/cache", "--env=GOMODCACHE=/modules", "--env=GOPROXY=off", "--env=GOTMPDIR=/cache", builder)
	buildah("commit", "--quiet", builder, "localhost/builder")

	shell(t, stack.Root(), env, "make", "image", "ENGINE=buildah "+strings.Join(storage, " "), "IMAGE=localhost/ir", "VERSION="+testVersion,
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
	ns := setUp(t)
	ns.addStale("web")
	kubeconfig := kubectlWith(t, reconciler.Kubeconfig, "config", "view", "--flatten")
	for _, name := range []string{"user", "root"} {
		require.NoError(t, os.WriteFile(filepath.Join(mount, name), []byte(kubeconfig), 0o600))
	}
	require.NoError(t, errors.Join(os.Chown(filepath.Join(mount, "user"), 65532, 65532), os.Chmod(mount, 0o755)))
	runIn := func(file string) *execution {
		cmd := exec.CommandContext(t.Context(), "buildah", append(storage, "run", "--isolation=chroot", "-v", mount+":/config:ro", container, "--",
			image.OCIv1.Config.Entrypoint[0], "--kubeconfig=/config/"+file)...)
		return start(t, cmd)
	}
	assert.Contains(t, runIn("root").wait(1).stderr.String(), "permission denied")
	assert.Contains(t, runIn("user").wait(0).stdout.String(), "1 repaired")
}
