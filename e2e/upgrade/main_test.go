//go:build e2e

// Package upgrade tests compatibility with earlier releases.
package upgrade

import (
	"testing"

	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
)

func TestMain(m *testing.M) { suite.Main(m) }
