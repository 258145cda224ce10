//go:build e2e && ship

// Package node tests the image and the chart on a real node, and rollouts of real Deployments.
package node

import (
	"testing"

	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
)

func TestMain(m *testing.M) { suite.MainOnNode(m) }
