// Package install reads back how the product is installed in a cluster: the
// options of its policies, and the workload that runs the binary.
package install

import (
	"errors"
	"log/slog"

	"k8s.io/client-go/rest"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
)

// ErrNotFound means that the cluster has no such part of an install.
var ErrNotFound = errors.New("not installed")

// Reader reads one cluster, and writes nothing.
type Reader struct {
	// Client makes each write a dry run.
	Client *kube.Client
}

// NewReader makes no request.
func NewReader(config *rest.Config) (*Reader, error) {
	const onlyDryRuns = true
	client, err := kube.New(config, onlyDryRuns, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, err
	}
	return &Reader{Client: client}, nil
}
