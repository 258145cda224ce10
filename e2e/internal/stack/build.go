package stack

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// Program is a Go program that one of the modules under e2e/tools pins.
type Program struct {
	name, module, pkg string
	// cold is roughly what it adds to a build from an empty cache on two cores.
	cold string
}

// The programs that the tests run.
var (
	etcd        = Program{"etcd", ".", "go.etcd.io/etcd/server/v3", "1 min"}
	apiServer   = Program{"kube-apiserver", ".", "k8s.io/kubernetes/cmd/kube-apiserver", "4 min"}
	pushgateway = Program{"pushgateway", ".", "github.com/prometheus/pushgateway", "5 s"}

	backgroundController = Program{"background-controller", ".", "github.com/kyverno/kyverno/cmd/background-controller", "10 s"}
	controllerManager    = Program{"kube-controller-manager", ".", "k8s.io/kubernetes/cmd/kube-controller-manager", "2 min"}
	fluxController       = Program{"kustomize-controller", "flux", "github.com/fluxcd/kustomize-controller", "4 min"}

	Kubectl    = Program{"kubectl", ".", "k8s.io/kubernetes/cmd/kubectl", "25 s"}
	kyvernoCLI = Program{"kubectl-kyverno", ".", "github.com/kyverno/kyverno/cmd/cli/kubectl-kyverno", "35 s"}
)

// kyverno returns the admission controller of a minor version, or the current
// one for "".
func kyverno(version string) Program {
	if version == "" {
		return Program{"kyverno", ".", "github.com/kyverno/kyverno/cmd/kyverno", "4 min"}
	}
	return Program{"kyverno-" + version, "kyverno-" + version, "github.com/kyverno/kyverno/cmd/kyverno", "7 min"}
}

// kube-apiserver enables features by the version that it believes it is.
const linkFlags = "-s -w" +
	" -X k8s.io/component-base/version.gitVersion=v1.36.3" +
	" -X k8s.io/component-base/version.gitMajor=1" +
	" -X k8s.io/component-base/version.gitMinor=36"

// Root returns the top folder of the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

func (p Program) moduleDir() string { return filepath.Join(Root(), "e2e", "tools", p.module) }

// Path returns the program's executable, building it on first use. Executables
// are kept in the user's cache folder under a hash of what they were built from.
func (p Program) Path(ctx context.Context) (string, error) {
	pins, err := os.ReadFile(filepath.Join(p.moduleDir(), "go.mod"))
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	hash := sha256.Sum256(append(pins, linkFlags...))
	path := filepath.Join(cache, "ingress-reconciler", fmt.Sprintf("%x", hash[:6]), p.name)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	return path, p.build(ctx, path)
}

// build writes the executable, unless another process does so first.
func (p Program) build(ctx context.Context, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	lockFile, err := os.Create(path + ".lock")
	if err != nil {
		return err
	}
	defer lockFile.Close()
	if err := lock(ctx, lockFile); err != nil {
		return fmt.Errorf("lock %s: %w", lockFile.Name(), err)
	}
	if _, err := os.Stat(path); err == nil {
		return nil
	}

	fmt.Fprintf(os.Stderr, "Building %s once (about %s on two cores)... ", p.name, p.cold)
	start := time.Now()
	partial := fmt.Sprintf("%s.%d", path, os.Getpid())
	defer os.Remove(partial)
	if _, err := goCommand(ctx, p.moduleDir(), "build", "-gcflags=all=-dwarf=false", "-ldflags="+linkFlags, "-o", partial, p.pkg); err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, time.Since(start).Round(time.Second))
	return os.Rename(partial, path)
}

// source returns the folder of a module that the program's module pins.
func (p Program) source(ctx context.Context, module string) (string, error) {
	if _, err := goCommand(ctx, p.moduleDir(), "mod", "download", module); err != nil {
		return "", err
	}
	return goCommand(ctx, p.moduleDir(), "list", "-m", "-f", "{{.Dir}}", module)
}

func goCommand(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off")
	if slices.Contains(args, "-race") {
		cmd.Env = append(cmd.Env, "CGO_ENABLED=1")
	}
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}

// ProgramPath is Path for the program of that name.
func ProgramPath(ctx context.Context, name string) (string, error) {
	for _, program := range []Program{etcd, apiServer, pushgateway, Kubectl, kyvernoCLI, controllerManager, backgroundController, fluxController, kyverno(""), kyverno("1.13"), kyverno("1.18")} {
		if program.name == name {
			return program.Path(ctx)
		}
	}
	return "", fmt.Errorf("no program is called %q", name)
}
