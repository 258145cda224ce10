package events

import (
	"crypto/sha256"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/internal/snapshot"
)

const (
	maxMessageBytes = 1024
	// maxNameBytes leaves room for the hash in an Event's name.
	maxNameBytes = 200
)

// Normal returns an Event about something that happened once. The occasion tells it
// from others with the same reason.
func Normal(route *snapshot.Route, reason, message, occasion string) *corev1.Event {
	return newEvent(route, corev1.EventTypeNormal, reason, message, occasion)
}

// Warning returns an Event about a problem. Its name depends only on the route and
// the reason, so that a later run finds it if the problem lasts.
func Warning(route *snapshot.Route, reason, message string) *corev1.Event {
	return newEvent(route, corev1.EventTypeWarning, reason, message, "")
}

func newEvent(route *snapshot.Route, eventType, reason, message, occasion string) *corev1.Event {
	hash := sha256.Sum256([]byte(string(route.UID) + reason + occasion))
	name := strings.TrimRight(cut(route.Name, maxNameBytes), ".-")
	now := metav1.Now()
	return &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: route.Namespace, Name: fmt.Sprintf("%s.%x", name, hash[:8])},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: route.Kind.Resource().GroupVersion().String(),
			Kind:       string(route.Kind),
			Namespace:  route.Namespace,
			Name:       route.Name,
			UID:        route.UID,
		},
		Type:                eventType,
		Reason:              reason,
		Message:             cut(message, maxMessageBytes),
		Source:              corev1.EventSource{Component: config.Program},
		ReportingController: config.Program,
		Count:               1,
		FirstTimestamp:      now,
		LastTimestamp:       now,
	}
}

func cut(text string, size int) string {
	return strings.ToValidUTF8(text[:min(len(text), size)], "")
}
