//go:build e2e

// Package faults tests passes and watches of the binary while the cluster fails, churns or has a costly tenant.
package faults

import (
	"testing"

	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
)

func TestMain(m *testing.M) { suite.Main(m) }
