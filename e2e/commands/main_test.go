//go:build e2e

// Package commands tests the commands that people run by hand.
package commands

import (
	"testing"

	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
)

func TestMain(m *testing.M) { suite.Main(m) }
