package selector

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

func TestAServiceKeepsSortedLabelsAndTCPPorts(t *testing.T) {
	object := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: home, Name: "a", ResourceVersion: "7", CreationTimestamp: metav1.Unix(10, 0),
			Labels: map[string]string{"c": "3", "a": "1", "b": "2"},
		},
		Spec: corev1.ServiceSpec{
			ClusterIP:    "10.0.0.1",
			ExternalName: "ignored.example.com",
			Ports:        []corev1.ServicePort{{Name: "http", Port: 80}, {Port: 53, Protocol: "UDP"}, {Port: 443, Protocol: "TCP"}},
		},
	}
	assert.Equal(t, &Service{
		Namespace: home, Name: "a", Version: "7", Created: time.Unix(10, 0), ClusterIP: "10.0.0.1",
		Labels: []Label{{"a", "1"}, {"b", "2"}, {"c", "3"}},
		Ports:  []Port{{"http", 80}, {"", 443}}, hasOtherPorts: true,
	}, resolver.FromService(object))
}

func TestAServiceExposesAPortByNameOrNumber(t *testing.T) {
	udp := withPorts(corev1.ServicePort{Port: 80, Protocol: "UDP"})
	for name, c := range map[string]struct {
		service     *Service
		asked, want Port
	}{
		"by number":                      {web("a"), Port{Number: 80}, Port{"http", 80}},
		"by name":                        {web("a"), Port{Name: "http"}, Port{"http", 80}},
		"an external name without ports": {web("a", external, withPorts()), Port{Number: 81}, Port{Number: 81}},
		"another number":                 {service: web("a"), asked: Port{Number: 81}},
		"another name":                   {service: web("a"), asked: Port{Name: "tls"}},
		"no ports":                       {service: web("a", withPorts()), asked: Port{Number: 80}},
		"an external name with others":   {service: web("a", external), asked: Port{Number: 81}},
		"an external name with only UDP": {service: web("a", external, udp), asked: Port{Number: 80}},
	} {
		port, exposed := c.service.Port(c.asked)
		assert.Equal(t, c.want != Port{}, exposed, name)
		if exposed {
			assert.Equal(t, c.want, port, name)
		}
	}
}

func TestBridgesSolversAndDeletedServicesAreNotSelectable(t *testing.T) {
	assert.True(t, web("a").Selectable())
	assert.False(t, web("a", asBridge).Selectable())
	assert.False(t, web("a", terminating).Selectable())
	assert.False(t, web("cm-acme-http-solver-x").Selectable())
}

func TestOnlyADNSLabelCouldNameAService(t *testing.T) {
	for _, text := range []string{"", "a", "0", "a-b", "-a", "a-", "A", "a.b", "é", "a\n", strings.Repeat("a", 63), strings.Repeat("a", 64)} {
		assert.Equal(t, len(validation.IsDNS1123Label(text)) == 0, couldNameService(text), text)
	}
}
