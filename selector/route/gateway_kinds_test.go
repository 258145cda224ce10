package route

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/myorg/ingress-reconciler/e2e/fixture/manifest"
)

func TestEveryGatewayKindGivesItsRulesAsSlots(t *testing.T) {
	name := new(gatewayv1.SectionName("main"))
	ref := manifest.Reference("a")
	http := &gatewayv1.HTTPRoute{Spec: gatewayv1.HTTPRouteSpec{Rules: []gatewayv1.HTTPRouteRule{{
		Name:        name,
		Matches:     []gatewayv1.HTTPRouteMatch{{Path: &gatewayv1.HTTPPathMatch{Value: new("/")}}},
		BackendRefs: []gatewayv1.HTTPBackendRef{{BackendRef: ref}},
	}}}}
	grpc := &gatewayv1.GRPCRoute{Spec: gatewayv1.GRPCRouteSpec{Rules: []gatewayv1.GRPCRouteRule{{
		Name:        name,
		Matches:     []gatewayv1.GRPCRouteMatch{{Method: &gatewayv1.GRPCMethodMatch{Service: new("cart")}}},
		BackendRefs: []gatewayv1.GRPCBackendRef{{BackendRef: ref}},
	}}}}
	refs := []gatewayv1.BackendRef{ref}
	tls := &gatewayv1.TLSRoute{Spec: gatewayv1.TLSRouteSpec{Rules: []gatewayv1.TLSRouteRule{{Name: name, BackendRefs: refs}}}}
	tcp := &gatewayv1.TCPRoute{Spec: gatewayv1.TCPRouteSpec{Rules: []gatewayv1.TCPRouteRule{{Name: name, BackendRefs: refs}}}}
	for kind, c := range map[Kind]struct {
		object metav1.Object
		where  string
	}{
		HTTPRoute: {http, `[{"path":{"value":"/"}}]`},
		GRPCRoute: {grpc, `[{"method":{"service":"cart"}}]`},
		TLSRoute:  {tls, ""},
		TCPRoute:  {tcp, ""},
	} {
		route := read(c.object)
		assert.Equal(t, kind, route.Kind)
		assert.Equal(t, []Slot{{
			ID: "rule-0", Port: Port{Number: 80}, Backends: Backends{{Name: "a", Weight: 1}},
			where: c.where, variant: "main", refs: `[{"name":"a","port":80}]`,
		}}, route.Slots, kind)
	}
}
