package route

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/e2e/fixture/manifest"
)

var (
	config  = Config{Prefix: DefaultPrefix, Bridges: true}
	classic = Config{Prefix: DefaultPrefix, Flavor: Classic}
)

func read(object metav1.Object) *Route { return new(config.FromObject(object)) }

func ingress(n manifest.Notes, paths ...string) *Route { return read(manifest.Ingress(n, paths...)) }

func httpRoute(n manifest.Notes, rules ...string) *Route {
	return read(manifest.HTTPRoute(n, rules...))
}

// refusal returns the fault of a route that is being created, or "".
func refusal(route *Route) string {
	if _, invalid := route.Governed(nil); invalid != nil {
		return invalid.Error()
	}
	return ""
}
