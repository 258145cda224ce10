package events

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/myorg/ingress-reconciler/reconcile/internal/snapshot"
	"github.com/myorg/ingress-reconciler/selector/route"
)

var web = &snapshot.Route{Route: route.Route{Kind: route.Ingress, Namespace: "a", Name: "web"}, UID: "1"}

func TestEventPointsAtItsRoute(t *testing.T) {
	got := Warning(web, "Reason", "message")
	assert.Equal(t, corev1.ObjectReference{APIVersion: "networking.k8s.io/v1", Kind: "Ingress", Namespace: "a", Name: "web", UID: "1"}, got.InvolvedObject)
	assert.Equal(t,
		[]string{"a", "Warning", "Reason", "message", "ingress-reconciler", "ingress-reconciler"},
		[]string{got.Namespace, got.Type, got.Reason, got.Message, got.Source.Component, got.ReportingController})
}

func TestNameTellsProblemsAndOccasionsApart(t *testing.T) {
	recreated := *web
	recreated.UID = "2"
	name := Warning(web, "Reason", "message").Name
	assert.Equal(t, name, Warning(web, "Reason", "another message").Name)
	assert.NotEqual(t, name, Warning(web, "Another", "message").Name)
	assert.NotEqual(t, name, Warning(&recreated, "Reason", "message").Name)
	assert.NotEqual(t, Normal(web, "Reason", "message", "now").Name, Normal(web, "Reason", "message", "later").Name)
}

func TestLongNamesAndMessagesAreCutToValidOnes(t *testing.T) {
	long := snapshot.FormerIngress("a", strings.Repeat("x", 199)+"."+strings.Repeat("y", 53))
	got := Warning(long, "Reason", "x"+strings.Repeat("é", 600))
	assert.Empty(t, validation.IsDNS1123Subdomain(got.Name))
	assert.Equal(t, "x"+strings.Repeat("é", 511), got.Message)
}
