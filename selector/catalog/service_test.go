package catalog_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/e2e/fixture"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

func TestAServiceKeepsSortedLabelsAndTCPPorts(t *testing.T) {
	object := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: fixture.Namespace, Name: "a", ResourceVersion: "7", CreationTimestamp: metav1.Unix(10, 0),
			Labels: map[string]string{"c": "3", "a": "1", "b": "2"},
		},
		Spec: corev1.ServiceSpec{
			ClusterIP:    "10.0.0.1",
			ExternalName: "ignored.example.com",
			Ports:        []corev1.ServicePort{{Name: "http", Port: 80}, {Port: 53, Protocol: "UDP"}, {Port: 443, Protocol: "TCP"}},
		},
	}
	assert.Equal(t, &catalog.Service{
		Namespace: fixture.Namespace, Name: "a", Version: "7", Created: time.Unix(10, 0), ClusterIP: "10.0.0.1",
		Labels: []route.Label{{Key: "a", Value: "1"}, {Key: "b", Value: "2"}, {Key: "c", Value: "3"}},
		Ports:  []route.Port{{Name: "http", Number: 80}, {Name: "", Number: 443}}, HasOtherPorts: true,
	}, catalog.FromService(fixture.Config, object))
}

func TestAServiceExposesAPortByNameOrNumber(t *testing.T) {
	udp := fixture.WithPorts(corev1.ServicePort{Port: 80, Protocol: "UDP"})
	for name, c := range map[string]struct {
		service     *catalog.Service
		asked, want route.Port
	}{
		"by number":                      {fixture.Web("a"), route.Port{Number: 80}, route.Port{Name: "http", Number: 80}},
		"by name":                        {fixture.Web("a"), route.Port{Name: "http"}, route.Port{Name: "http", Number: 80}},
		"an external name without ports": {fixture.Web("a", fixture.External, fixture.WithPorts()), route.Port{Number: 81}, route.Port{Number: 81}},
		"another number":                 {service: fixture.Web("a"), asked: route.Port{Number: 81}},
		"another name":                   {service: fixture.Web("a"), asked: route.Port{Name: "tls"}},
		"no ports":                       {service: fixture.Web("a", fixture.WithPorts()), asked: route.Port{Number: 80}},
		"an external name with others":   {service: fixture.Web("a", fixture.External), asked: route.Port{Number: 81}},
		"an external name with only UDP": {service: fixture.Web("a", fixture.External, udp), asked: route.Port{Number: 80}},
	} {
		port, exposed := c.service.Port(c.asked)
		assert.Equal(t, c.want != route.Port{}, exposed, name)
		if exposed {
			assert.Equal(t, c.want, port, name)
		}
	}
}

func TestBridgesSolversAndDeletedServicesAreNotSelectable(t *testing.T) {
	assert.True(t, fixture.Web("a").Selectable())
	assert.False(t, fixture.Web("a", fixture.AsBridge).Selectable())
	assert.False(t, fixture.Web("a", fixture.Terminating).Selectable())
	assert.False(t, fixture.Web("cm-acme-http-solver-x").Selectable())
}
