//go:build e2e

// Package install tests the chart, the manifests, the release files and GitOps tools.
package install

import (
	"testing"

	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
)

func TestMain(m *testing.M) { suite.MainIsolated(m) }
