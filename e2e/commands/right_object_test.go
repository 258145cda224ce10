//go:build e2e

package commands

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
)

func TestACommandHitsTheRightRouteOrNone(t *testing.T) {
	ns := suite.WithHTTPRoutes(t)
	ns.AddService("web-1", "app=web")
	before := ns.Create(stack.Ingress("web", "app=web"))
	ns.CreateRoute(stack.HTTPRoute("web", "app=web"))
	pins := func(code int, want string, args ...string) {
		t.Helper()
		assert.Contains(t, suite.AsAdmin(t, code, append([]string{"pin", "--dry-run", "-n", ns.Name}, args...)...), want)
	}
	names := strings.Fields(suite.Kubectl(t, "get", "-n", ns.Name, "ingresses,httproutes", "-o", "name"))
	pins(0, "Ingress "+ns.Name+"/web: path-0 is pinned", names[0])
	pins(0, "HTTPRoute "+ns.Name+"/web: rule-0 is pinned", names[1])
	pins(0, "Ingress "+ns.Name+"/web", "ingress/web")
	pins(2, "could be more than one route", "web")

	other := suite.UseNamespace(t, "ingress")
	other.Create(suite.PlainIngress("web", "web"))
	pins(2, "write "+ns.Name+"/ingress/web or ingress/ingress/web", "ingress/web")

	readsIngress := func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/ingresses/web") }
	proxy := suite.NewProxy(t, suite.On(readsIngress, suite.Status(http.StatusServiceUnavailable, metav1.StatusReasonServiceUnavailable)))
	assert.Contains(t, suite.Subcommand(t, 1, "pin", ns.Name+"/web", "--httproutes", proxy.Flag), "get ingresses")
	assert.Equal(t, before, ns.Get("web"))
}

func TestAPinWithoutThePolicyIsWrittenDirectlyOrLeavesNothing(t *testing.T) {
	suite.UsePolicies(t)
	ns := suite.NewNamespace(t)
	ns.AddService("placeholder", "app=web")
	ns.AddService("spare", "app=spare")
	before := ns.Create(stack.Ingress("web", "app=web"))
	for _, to := range []string{"--to=spare", "--to="} {
		refusal := suite.AsAdmin(t, 1, "pin", ns.Name+"/web", to, "--direct-writes=false")
		assert.Contains(t, refusal, "no Kyverno policy that knows these pins is in force here, so nothing was pinned")
	}
	assert.Equal(t, before, ns.Get("web"))

	suite.AsAdmin(t, 0, "pin", ns.Name+"/web", "--to=spare")
	assert.Equal(t, "spare", ns.Backend("web"))
	assert.Regexp(t, `^path-0 spare \w+ \w+$`, ns.Get("web").Annotations[keys.PinsKey()])
}

// A ServiceAccount's token stands in for an ID token. It has not expired, so no issuer is asked.
func TestAKubeconfigWithTheOIDCProviderWorks(t *testing.T) {
	ns := suite.NewNamespace(t)
	path := ns.Tenant()
	kubeconfig, err := clientcmd.LoadFromFile(path)
	require.NoError(t, err)
	for name, user := range kubeconfig.AuthInfos {
		kubeconfig.AuthInfos[name] = &clientcmdapi.AuthInfo{AuthProvider: &clientcmdapi.AuthProviderConfig{
			Name: "oidc", Config: map[string]string{"idp-issuer-url": "https://127.0.0.1:1", "client-id": "kubectl", "id-token": user.Token},
		}}
	}
	require.NoError(t, clientcmd.WriteToFile(*kubeconfig, path))
	suite.KubectlWith(t, path, "get", "ingresses")
	assert.Contains(t, suite.ByHand(t, path, 0, "status"), "0 slots in "+ns.Name)
}

func TestRepliesAreCompressedOutsideAPod(t *testing.T) {
	ns := suite.SetUp(t)
	large := stack.Service("web-1", "app=web")
	large.Annotations = map[string]string{"note": strings.Repeat("x", 200_000)}
	ns.PutService(large)
	ns.Create(stack.Ingress("web", "app=web"))
	var compressed atomic.Bool
	proxy := suite.NewProxy(t, suite.On(suite.IsServiceList, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		compressed.Store(r.Header.Get("Accept-Encoding") == "gzip")
		server.ServeHTTP(w, r)
	}))
	assert.Contains(t, suite.AsAdmin(t, 0, "status", "-n", ns.Name, proxy.Flag), "1 current")
	assert.True(t, compressed.Load())
	suite.Run(t, 0, proxy.Flag)
	assert.False(t, compressed.Load())
}
