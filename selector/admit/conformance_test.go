package admit_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
)

func TestAdmissionPassesTheTable(t *testing.T) {
	for _, c := range conformance.Table() {
		t.Run(c.Name, func(t *testing.T) {
			got := c.Predict()
			assert.Equal(t, c.Want, conformance.Backends(got.Route), got.Refusal)
			assert.Contains(t, got.Refusal, c.Refusal)
			assert.NotContains(t, got.Refusal, "\n")
			assert.Equal(t, c.Warns, got.Warning != "")
		})
	}
}
