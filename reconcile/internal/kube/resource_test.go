package kube

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/selector/route"
)

func TestRefsReadWellInAnError(t *testing.T) {
	for want, ref := range map[string]Ref{
		"services in all namespaces": {Resource: Services},
		"services in namespace a":    {Resource: Services, Namespace: "a"},
		"namespaces":                 {Resource: Namespaces},
		"namespaces a":               {Resource: Namespaces, Name: "a"},
		"grpcroutes a/web":           RefOf(&route.Route{Kind: route.GRPCRoute, Namespace: "a", Name: "web"}),
	} {
		assert.Equal(t, want, ref.String())
	}
}

func TestCoreGroupHasNoName(t *testing.T) {
	assert.Equal(t, "v1", Services.GroupVersion().String())
	assert.Equal(t, "networking.k8s.io/v1", Ingresses.GroupVersion().String())
}
