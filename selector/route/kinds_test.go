package route

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnUnknownKindIsNeverTakenForAnIngress(t *testing.T) {
	assert.PanicsWithValue(t, "route: UDPRoute is not a kind of route", func() { Kind("UDPRoute").Resource() })
}

func TestEveryKindKnowsItsResourceAndItsObject(t *testing.T) {
	var resources []string
	for _, kind := range AllKinds() {
		resource := kind.Resource()
		resources = append(resources, resource.GroupVersion().String()+" "+resource.Resource)
		assert.Equal(t, kind, read(kind.New()).Kind)
	}
	assert.Equal(t, []string{
		"networking.k8s.io/v1 ingresses",
		"gateway.networking.k8s.io/v1 httproutes",
		"gateway.networking.k8s.io/v1 grpcroutes",
		"gateway.networking.k8s.io/v1 tlsroutes",
		"gateway.networking.k8s.io/v1 tcproutes",
	}, resources)
}

func TestParseKindTakesKindsAndResourcesInAnyCase(t *testing.T) {
	for text, want := range map[string]Kind{"ingress": Ingress, "Ingresses": Ingress, "TLSROUTES": TLSRoute, "udproute": "", "": ""} {
		kind, found := ParseKind(text)
		assert.Equal(t, want, kind, text)
		assert.Equal(t, want != "", found, text)
	}
}
