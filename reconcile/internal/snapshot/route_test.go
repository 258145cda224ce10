package snapshot

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector/route"
)

var (
	bridging  = route.Config{Prefix: route.DefaultPrefix, Bridges: true}
	annotated = map[string]string{"myorg.io/backend-match-labels": "app=web"}
	misnamed  = map[string]string{"example.com/backend-match-labels": "app=web"}
)

func ingress(backend string, annotations map[string]string) metav1.Object {
	object := conformance.Case{Namespace: "a"}.Object(conformance.Route{Paths: []conformance.Path{{To: backend}}})
	object.SetName("web")
	object.SetUID("1")
	object.SetAnnotations(annotations)
	return object
}

func TestRunKeepsOnlyRoutesOfInterest(t *testing.T) {
	plain := config.Scope{Settings: config.Default()}
	bridges := config.Scope{Settings: config.Settings{Config: bridging}}
	for name, tc := range map[string]struct {
		scope  config.Scope
		object metav1.Object
		kept   bool
	}{
		"annotated":            {plain, ingress("x", annotated), true},
		"on the placeholder":   {plain, ingress("placeholder", nil), true},
		"under another prefix": {plain, ingress("x", misnamed), true},
		"plain":                {plain, ingress("x", nil), false},
		"plain, with bridges":  {bridges, ingress("x", nil), false},
		"plain, with a filter": {config.Scope{Settings: plain.Settings, Labels: "team"}, ingress("x", nil), false},
		"of another class":     {config.Scope{Settings: plain.Settings, IngressClass: "nginx"}, ingress("x", annotated), false},
	} {
		assert.Equal(t, tc.kept, KeepRoute(&tc.scope, tc.object) != nil, name)
	}
	bridges.Labels = "team"
	assert.Equal(t, FormerIngress("a", "web"), KeepRoute(&bridges, ingress("x", nil)), "it may have left bridges behind")
}

func TestRouteKeepsTheIdentityOfItsObject(t *testing.T) {
	object := ingress("x", annotated)
	object.SetResourceVersion("7")
	object.SetGeneration(3)
	got := NewRoute(bridging, object)
	assert.Equal(t, &Route{Route: bridging.FromObject(object), UID: "1", Version: "7"}, got)
	assert.EqualValues(t, 3, got.Generation)
}

func TestRouteRetiresWithItsAnnotationsOrItsDeletion(t *testing.T) {
	object := ingress("x", annotated)
	assert.False(t, NewRoute(bridging, object).Retired())
	object.SetDeletionTimestamp(new(metav1.Now()))
	assert.True(t, NewRoute(bridging, object).Retired())
	assert.True(t, NewRoute(bridging, ingress("x", nil)).Retired())
}

func TestAnotherPrefixIsExplainedUntilTheRouteIsDeleted(t *testing.T) {
	object := ingress("x", misnamed)
	r := NewRoute(bridging, object)
	assert.Equal(t, "its annotations have the prefix example.com, and this run has myorg.io: correct them, or --annotation-prefix", r.OtherPrefix)
	assert.Equal(t, report.Result{
		Kind: route.Ingress, Namespace: "a", Name: "web", Outcome: report.Skipped, Reason: "why", Backends: []report.Backend{}, OtherPrefix: true,
	}, r.Result(report.Skipped, "why"))

	object.SetDeletionTimestamp(new(metav1.Now()))
	assert.Empty(t, NewRoute(bridging, object).OtherPrefix)
}

func TestOnlyAScopeOfNamedNamespacesCanBeLookedOutOf(t *testing.T) {
	route := NewRoute(bridging, ingress("x", map[string]string{"myorg.io/backend-match-labels": "app=web", "myorg.io/backend-namespace": "b"}))
	named := &config.Scope{Settings: config.Settings{Namespaces: []string{"a"}}}
	assert.Equal(t, []string{"b"}, route.Foreign)
	assert.True(t, route.LooksOutside(named))
	assert.False(t, route.LooksOutside(&config.Scope{}))
	assert.False(t, NewRoute(bridging, ingress("x", annotated)).LooksOutside(named))
}
