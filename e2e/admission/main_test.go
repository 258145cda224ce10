//go:build e2e

// Package admission tests the policies on a real API server and Kyverno.
package admission

import (
	"testing"

	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
)

func TestMain(m *testing.M) { suite.Main(m) }
