//go:build e2e && ship

package faults

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
)

// The race detector needs a C compiler. A race makes the binary exit with 66.
func TestShipChurnHasNoRace(t *testing.T) {
	binary, err := suite.Cluster().InstallReconciler(t.Context(), "-race")
	require.NoError(t, err)
	churn(t, binary)
}
