//go:build e2e

// Package run tests passes and watches of the binary, with and without faults.
package run

import (
	"testing"

	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
)

func TestMain(m *testing.M) { suite.Main(m) }
