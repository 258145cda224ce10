//go:build e2e

package suite

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"testing"

	"github.com/myorg/ingress-reconciler/e2e/internal/node"
	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
)

// nodeVariable holds the node's folder, for the process that MainOnNode starts in its network.
const nodeVariable = "E2E_NODE_DIR"

// Node returns the real node of a suite that MainOnNode runs.
func Node() node.Folder { return node.Folder(os.Getenv(nodeVariable)) }

// MainOnNode is Main for a suite that needs a real node. It starts the suite again in the
// node's network namespace, which nothing can leave.
func MainOnNode(m *testing.M) {
	if Node() == "" {
		exitOn(runBesideNode())
		return
	}
	shared.nodeIP = node.IP
	shared.join = Node().Join
	Main(m)
}

func runBesideNode() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := stack.Download(ctx); err != nil {
		return err
	}
	started, err := node.Start(ctx)
	if err != nil {
		return err
	}
	cmd := started.Command(ctx, os.Args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.Env = append(os.Environ(), nodeVariable+"="+started.Dir)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return errors.Join(cmd.Run(), started.Stop())
}
