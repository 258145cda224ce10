//go:build e2e

// Package suite holds what the end-to-end suites share. The tests of one suite
// run one after another on one control plane, which starts when the first of
// them asks for it.
package suite

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
)

// Every suite accepts every flag, so that one command can run several suites.
var (
	Seed        = flag.Uint64("seed", 1, "seed of the differential and churn tests")
	RandomCases = flag.Int("cases", 250, "random cases for each set of policies in the differential test")

	kyvernoVersion = flag.String("kyverno", "", "older minor version of Kyverno to run: 1.13 or 1.18")
)

// shared is what the tests of this process have in common.
var shared struct {
	// ctx ends when the process is interrupted.
	ctx context.Context
	dir string
	// nodeIP and join are set for a suite that runs beside a real node.
	nodeIP string
	join   func(context.Context, *stack.Stack) error

	// The mutex guards the fields below it.
	sync.Mutex
	cluster    *stack.Stack
	reconciler stack.Reconciler
	binary     stack.Reconciler
}

// Main runs a suite's tests, and then stops what they started. Call it from TestMain.
func Main(m *testing.M) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "ingress-reconciler-suite-")
	exitOn(err)
	shared.ctx = ctx
	shared.dir = dir
	defer tearDown()
	ignoreInterrupt := context.AfterFunc(ctx, func() { exitOn(context.Cause(ctx)) })
	defer ignoreInterrupt()
	m.Run()
}

// Dir returns a folder that lasts until the suite ends.
func Dir() string { return shared.dir }

// Cluster returns the suite's control plane, and starts it on first use.
func Cluster() *stack.Stack {
	exitOn(ensureCluster())
	return runningCluster()
}

// Reconciler returns the binary, with its ServiceAccount in Cluster.
func Reconciler() stack.Reconciler {
	exitOn(ensureCluster())
	shared.Lock()
	defer shared.Unlock()
	return shared.reconciler
}

// Binary returns the binary without credentials, for tests that need no control plane.
func Binary(t *testing.T) stack.Reconciler {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if shared.binary.Path == "" {
		path, err := stack.BuildReconciler(t.Context(), shared.dir)
		require.NoError(t, err)
		shared.binary = stack.Reconciler{Path: path, Kubeconfig: os.DevNull}
	}
	return shared.binary
}

// runningCluster returns nil if no test has asked for the control plane yet.
func runningCluster() *stack.Stack {
	shared.Lock()
	defer shared.Unlock()
	return shared.cluster
}

func ensureCluster() error {
	shared.Lock()
	defer shared.Unlock()
	if shared.cluster != nil {
		return nil
	}
	options := stack.Options{KyvernoVersion: *kyvernoVersion, Audit: true, SaveCPU: true, NodeIP: shared.nodeIP}
	cluster, err := stack.Start(shared.ctx, options)
	if err != nil {
		return err
	}
	shared.cluster = cluster
	if shared.join != nil {
		if err := shared.join(shared.ctx, cluster); err != nil {
			return err
		}
	}
	shared.reconciler, err = cluster.InstallReconciler(shared.ctx)
	return err
}

// reinstallReconciler restores the binary's ServiceAccount and rights after a test has removed them.
func reinstallReconciler(t *testing.T) {
	reconciler, err := Cluster().InstallReconciler(CleanupContext(t))
	require.NoError(t, err)
	shared.Lock()
	defer shared.Unlock()
	shared.reconciler = reconciler
}

func tearDown() {
	shared.Lock()
	defer shared.Unlock()
	if shared.cluster != nil {
		shared.cluster.Stop()
	}
	_ = os.RemoveAll(shared.dir)
}

// exitOn ends the whole suite if there is an error.
func exitOn(err error) {
	if err == nil {
		return
	}
	tearDown()
	fmt.Fprintln(os.Stderr, err)
	os.Exit(1)
}
