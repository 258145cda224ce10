package node

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
)

// The images that the node has. It can pull none.
const (
	// Repository and Version name the one that the Containerfile builds, as the README does.
	Repository = "registry.example.com/ingress-reconciler"
	Version    = "v1"
	// AppImage holds e2e/node/app, which is the sandbox of each pod too.
	AppImage = "localhost/app:1"
)

// buildah works in a storage of its own, and keeps the first error.
type buildah struct {
	ctx context.Context
	dir string
	err error
}

func (b *buildah) command() []string {
	return []string{"buildah", "--storage-driver=vfs", "--root=" + b.dir + "/storage", "--runroot=" + b.dir + "/run"}
}

func (b *buildah) do(args ...string) string { return b.shell(append(b.command(), args...)...) }

// shell runs a program at the top of the checkout.
func (b *buildah) shell(args ...string) (output string) {
	if b.err == nil {
		output, b.err = run(b.ctx, stack.Root(), args...)
	}
	return output
}

// buildImages writes an archive of each image into the folder, and what the Containerfile's has for labels.
func buildImages(ctx context.Context, into string) error {
	dir, err := os.MkdirTemp("", "ingress-reconciler-images-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	b := &buildah{ctx: ctx, dir: dir}
	image := Repository + ":" + Version
	b.buildReconciler(image)
	b.do("push", "--quiet", image, "docker-archive:"+filepath.Join(into, "reconciler.tar")+":"+image)
	labels := b.do("inspect", "--type=image", "--format={{ .OCIv1.Config.Labels }}", image)

	app := b.do("from", "scratch")
	b.shell("go", "build", "-o", filepath.Join(b.do("mount", app), "app"), "./e2e/node/app")
	b.do("config", `--entrypoint=["/app"]`, app)
	b.do("commit", "--quiet", app, "docker-archive:"+filepath.Join(into, "app.tar")+":"+AppImage)
	return errors.Join(b.err, os.WriteFile(filepath.Join(into, labelsFile), []byte(labels), 0o644))
}

// buildReconciler runs make image. The builder image is this machine's shell and certificates.
// Go and its caches are mounted, so nothing is pulled or downloaded.
func (b *buildah) buildReconciler(image string) {
	builder := b.do("from", "scratch")
	libraries := regexp.MustCompile(`/\S+`).FindAllString(b.shell("ldd", "/bin/sh"), -1)
	b.shell(append([]string{"cp", "--parents", "--dereference", "-t", b.do("mount", builder), "/bin/sh", "/etc/ssl/certs/ca-certificates.crt"}, libraries...)...)
	b.do("config", "--env=PATH=/go/bin:/bin", "--env=GOCACHE=/cache", "--env=GOMODCACHE=/modules", "--env=GOPROXY=off", "--env=GOTMPDIR=/cache", builder)
	b.do("commit", "--quiet", builder, "localhost/builder")

	mounts := fmt.Sprintf("-v %s:/go:ro -v %s:/cache -v %s:/modules",
		b.shell("go", "env", "GOROOT"), b.shell("go", "env", "GOCACHE"), b.shell("go", "env", "GOMODCACHE"))
	b.shell("make", "image", "ENGINE="+strings.Join(b.command(), " "), "IMAGE="+image, "VERSION="+Version,
		"ARGS=--pull-never --build-arg BUILDER_IMAGE=localhost/builder "+mounts)
}

func run(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "BUILDAH_ISOLATION=chroot", "CGO_ENABLED=0")
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(output)), nil
}
