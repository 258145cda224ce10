//go:build e2e

// Package run tests what runs of the binary do to routes and bridges, with Kyverno and without.
package run

import (
	"testing"

	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
)

func TestMain(m *testing.M) { suite.Main(m) }
