//go:build e2e && ship

// Package upgrade tests compatibility with earlier releases.
package upgrade

import (
	"testing"

	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
)

func TestMain(m *testing.M) { suite.MainIsolated(m, downloadReleases) }
