package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// pins requires the route that a dry run of pin takes an operand for.
func (c *fakeCluster) pins(args, want string) {
	c.Helper()
	ended := c.run("pin --dry-run " + args)
	assert.Regexp(c, "^"+want+": ", ended.stdout, "%s: %s", args, ended.stderr)
}

func (c *fakeCluster) refuses(args string, code int, want string) {
	c.Helper()
	ended := c.run(args)
	assert.Contains(c, ended.stderr, want, args)
	assert.Equal(c, code, ended.code, args)
}

func TestARouteIsNamedAsKubectlNamesIt(t *testing.T) {
	c := newCluster(t)
	c.HTTPRoute("a/shop", "v1", "app=web")
	for _, args := range []string{"a/web", "-n a web", "-n a ingress/web", "-n a ing/web", "-n a ingress.networking.k8s.io/web", "a/ingresses/web"} {
		c.pins(args, "Ingress a/web")
	}
	for _, args := range []string{"a/shop", "-n a httproute/shop", "-n a httproute.gateway.networking.k8s.io/shop"} {
		c.pins(args, "HTTPRoute a/shop")
	}
	c.refuses("pin -n a ingress/shop", exitFailed, `ingresses "shop" not found`)
}

func TestANamespaceThatIsCalledIngressStillWorks(t *testing.T) {
	c := newCluster(t)
	c.Current("ingress", 1)
	c.pins("ingress/web0", "Ingress ingress/web0")
	c.pins("-n ingress ingress/web0", "Ingress ingress/web0")
	c.refuses("pin -n a ingress/web0", exitFailed, "get ingresses a/web0")

	c.Ingress("a/web0", "v1", "app=web")
	c.refuses("pin -n a ingress/web0", exitUsage, "ingress/web0 could be more than one route: write a/ingress/web0 or ingress/ingress/web0")
	c.pins("a/ingress/web0", "Ingress a/web0")
	c.forbid("get ingresses ingress/")
	c.pins("-n a ingress/web0", "Ingress a/web0")
	assert.Empty(t, c.Writes())
}

func TestOnlyNotFoundGoesOnToTheNextKind(t *testing.T) {
	c := newCluster(t)
	c.HTTPRoute("a/web", "v1", "app=web")
	for _, verb := range []string{"pin", "unpin", "undo", "pause", "resume", "wait"} {
		c.refuses(verb+" a/web", exitUsage, "write a/ingress/web or a/httproute/web")
	}
	c.InjectOn("get ingresses", reconciletest.Fail(apierrors.NewBadRequest("injected")))
	c.refuses("pin a/web", exitFailed, "get ingresses a/web: injected")
	c.refuses("status a/web", exitFailed, "get ingresses a/web: injected")
	c.InjectOn("get httproutes", reconciletest.Fail(apierrors.NewBadRequest("injected")))
	c.refuses("pin a/web", exitFailed, "get httproutes a/web: injected")
	assert.Empty(t, c.Writes())
}

func TestParseTypeTakesKubectlsForms(t *testing.T) {
	for text, want := range map[string]route.Kind{
		"ing": route.Ingress, "Ingress": route.Ingress, "ingresses": route.Ingress, "ingress.networking": route.Ingress, "ing.networking.k8s.io": route.Ingress,
		"ingresses.v1.networking.k8s.io": route.Ingress, "httproute.gateway.networking.k8s.io": route.HTTPRoute, "tlsroutes.v1alpha2.gateway.networking.k8s.io": route.TLSRoute,
		"ingress.config.openshift.io": "", "ingress.net": "", "httproute.policy.linkerd.io": "", "service": "", "": "",
	} {
		kind, known := parseType(text)
		if assert.Equal(t, want != "", known, text) && known {
			assert.Equal(t, want, kind, text)
		}
	}
}
