//go:build e2e

// Package traffic tests real requests through Traefik.
package traffic

import (
	"testing"

	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
)

func TestMain(m *testing.M) { suite.MainIsolated(m) }
