package install

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/policy"
	"github.com/myorg/ingress-reconciler/reconcile/install/installtest"
	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
)

// newCluster returns an empty cluster, and a reader of it.
func newCluster(t *testing.T) (*reconciletest.Cluster, *Reader) {
	t.Helper()
	cluster := reconciletest.New(t)
	reader, err := NewReader(cluster.Config())
	require.NoError(t, err)
	return cluster, reader
}

// installed returns a cluster that holds what the options render, and a reader of it.
func installed(t *testing.T, options policy.Options) (*reconciletest.Cluster, *Reader) {
	t.Helper()
	cluster, reader := newCluster(t)
	installtest.Apply(cluster, options)
	return cluster, reader
}

var forbidden = reconciletest.Fail(reconciletest.ErrForbidden)
