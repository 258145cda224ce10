//go:build e2e

package commands

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
)

func acmeIngress(name string) *networkingv1.Ingress {
	ingress := stack.Ingress(name, "")
	ingress.Annotations["acme.com/backend-match-labels"] = "app=" + name
	return ingress
}

func TestEveryCommandFollowsTheInstall(t *testing.T) {
	suite.UsePolicies(t, suite.AcmePolicies())
	ns := suite.NewNamespace(t)
	for _, name := range []string{"web", "api"} {
		ns.AddService(name+"-1", "app="+name)
		ns.SetEndpoints(name+"-1", "rrn")
		ns.Create(acmeIngress(name))
	}
	ns.Create(suite.PlainIngress("plain", "api-1"))
	ns.DeleteService("web-1")
	tenant := ns.Tenant()
	for kubeconfig, source := range map[string]string{suite.Cluster().Kubeconfig: "the installed policies", tenant: "the routes that you can see"} {
		says := func(code int, want string, args ...string) {
			t.Helper()
			got := suite.ByHand(t, kubeconfig, code, append([]string{"-n", ns.Name}, args...)...)
			assert.Regexp(t, want, got)
			assert.Contains(t, got, "--annotation-prefix=acme.com from "+source)
		}
		says(3, "2 annotated: 1 unresolved, 1 current", "--dry-run", "--strict")
		says(3, `web +web.example.com/ +web-1 +- +dead +- +- +Service web-1 does not exist; selector "app=web"`, "status", "--strict")
		says(0, `api-1 +2 +current`, "status", "api")
		says(3, "web-1, port 80: this Service does not exist", "explain", "web", "--strict")
		says(0, "left alone: the route has no selector", "explain", "plain")
		says(0, `acme.com/backend-match-labels: "app=api"`, "adopt", "plain")
		says(0, "path-0 is pinned, and stays on api-1", "pin", "api", "--dry-run")
		says(0, `ok +admission`, "doctor")
		says(0, `would be refused: default: selector "app=none"`, "explain", "-f", suite.WriteFile(t, "new.yaml",
			"{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: new, annotations: {acme.com/backend-match-labels: app=none}}, spec: {defaultBackend: {service: {name: placeholder, port: {number: 80}}}}}"))
	}
	assert.Contains(t, suite.ByHand(t, tenant, 0, "status", "--problems"), "2 slots in "+ns.Name+": 1 current, 1 dead")
	assert.Contains(t, suite.ByHand(t, tenant, 0, "doctor"), "so this checks only "+ns.Name)
	assert.Contains(t, suite.ByHand(t, tenant, 1, "status", "-A"), "forbidden")

	limited := ns.TenantWithoutEndpoints()
	assert.Regexp(t, `api-1 +\? +current`, suite.ByHand(t, limited, 0, "-n", ns.Name, "status", "api"))
	assert.Contains(t, suite.ByHand(t, limited, 1, "-n", ns.Name, "--dry-run"), "list endpointslices in namespace "+ns.Name)

	assert.Contains(t, suite.AsAdmin(t, 3, "--annotation-prefix=myorg.io", "--strict", "--dry-run"), "have the prefix acme.com, and this run has myorg.io")
	assert.Contains(t, suite.Run(t, 3, "--strict").Stdout.String(), `"otherPrefix"`, "in a pod, only flags count")
	assert.Contains(t, suite.AsAdmin(t, 3, "status", "-n", "nowhere", "--strict"), "namespace nowhere does not exist")
	assert.Contains(t, suite.AsAdmin(t, 3, "-n", "nowhere", "--strict"), "No such namespace")
}

func TestFleetIsAdoptedWithOneCommandAndOneApply(t *testing.T) {
	suite.UsePolicies(t, suite.AcmePolicies())
	var namespaces []suite.Namespace
	for range 3 {
		ns := suite.NewNamespace(t)
		namespaces = append(namespaces, ns)
		ns.AddService("a3f9", "cluster.x-k8s.io/cluster-name=prod,cluster.x-k8s.io/tenant-service-name=relay,cluster.x-k8s.io/tenant-service-namespace=web")
		for i := range 10 {
			// A digit would make the name a generated one, on which adopt does not select.
			name := fmt.Sprintf("app-%c", 'a'+i)
			labels := "helm.sh/chart=app-1.2.3,app.kubernetes.io/managed-by=Helm,app.kubernetes.io/instance=" + name + ",app.kubernetes.io/name="
			ns.AddService(name, labels+"web")
			ns.AddService(name+"-api-5d8f", labels+"api")
			ingress := suite.PlainIngress(name, name)
			ingress.Annotations["cert-manager.io/cluster-issuer"], ingress.Labels = "letsencrypt", map[string]string{"team": ns.Name}
			ingress.Spec.TLS = []networkingv1.IngressTLS{{Hosts: []string{name + ".example.com"}, SecretName: name}}
			switch rule := ingress.Spec.Rules[0]; i % 5 {
			case 1:
				rule.HTTP.Paths = append(rule.HTTP.Paths, stack.Path("/api", name+"-api-5d8f"))
			case 2:
				ns.PutService(stack.Headless(name+"-headless", labels+"web,variant=headless"))
			case 3:
				ingress.Spec.Rules = append(ingress.Spec.Rules, suite.PlainIngress(name+"-api", name+"-api-5d8f").Spec.Rules[0])
				ingress.Spec.DefaultBackend = new(stack.Path("", "a3f9").Backend)
			case 4:
				rule.HTTP.Paths[0] = stack.Path("/", "a3f9")
			}
			ns.Create(ingress)
		}
	}
	specs := func() string {
		return suite.Kubectl(t, "get", "ingresses", "-A", "-o", "jsonpath=specs: {.items[*].spec}")
	}
	before := specs()
	suite.Paste(t, t.TempDir(), "ingress-reconciler adopt -A > adopted.yaml; kubectl apply -f adopted.yaml")
	assert.Equal(t, before, specs())
	result := suite.Run(t, 0, "--annotation-prefix=acme.com")
	assert.Equal(t, 30, result.Summary["current"])
	assert.Equal(t, "letsencrypt", namespaces[0].Get("app-b").Annotations["cert-manager.io/cluster-issuer"])
	assert.Contains(t, namespaces[0].Get("app-b").Annotations["acme.com/backend-match-by-path"], "/api: ")

	namespaces[0].ReplaceService("app-b-api-5d8f", "app-b-api-91c3", "app.kubernetes.io/instance=app-b,app.kubernetes.io/name=api")
	assert.Contains(t, suite.AsAdmin(t, 3, "adopt", "-A", "--reverse"), "app-b: path-1: Service app-b-api-5d8f does not exist")
	assert.Equal(t, 1, suite.Run(t, 0, "--annotation-prefix=acme.com").Summary["repaired"])
	before = specs()
	suite.Paste(t, t.TempDir(), "ingress-reconciler adopt -A --reverse | kubectl apply -f -")
	assert.Equal(t, before, specs())
	assert.Empty(t, suite.Run(t, 0, "--annotation-prefix=acme.com").Results)
}

func TestAdoptLosesNothingThatAUserWrote(t *testing.T) {
	ns := suite.WithHTTPRoutes(t)
	ns.AddService("web", "app=web,kustomize.toolkit.fluxcd.io/name=apps")
	ns.AddService("nameless", "kustomize.toolkit.fluxcd.io/name=apps")
	ingress := suite.PlainIngress("web", "web")
	ingress.Annotations["note"] = "a\x7f\u0085\x1b[2J\ufffe"
	ingress.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Service", Name: "web", UID: ns.Service("web").UID}}
	ingress.Finalizers = []string{"example.com/hold"}
	defer func() { ns.Patch("web", `{"metadata": {"finalizers": null}}`) }()
	text, err := json.Marshal(ingress)
	require.NoError(t, err)
	escaped := strings.NewReplacer("\x7f", `\u007f`, "\u0085", `\u0085`, "\ufffe", `\ufffe`).Replace(string(text))
	suite.Kubectl(t, "apply", "-n", ns.Name, "-f", suite.WriteFile(t, "web.json", escaped))
	route := stack.HTTPRoute("web", "")
	route.Spec.Rules[0].BackendRefs[0].Name = "web"
	applyFromGit(ns, route)
	written := func() string {
		return suite.Kubectl(t, "get", "-n", ns.Name, "ingress/web", "httproute/web",
			"-o", "jsonpath=all: {.items[*].metadata['ownerReferences', 'finalizers']} {.items[*].metadata.annotations.note} {.items[*].spec}")
	}
	before := written()
	require.Contains(t, before, "example.com/hold")
	for _, flags := range []string{"", "--reverse"} {
		suite.Paste(t, t.TempDir(), "ingress-reconciler adopt -n "+ns.Name+" "+flags+" | kubectl apply -f -")
		assert.Equal(t, before, written())
		assert.Equal(t, map[string]string{"": "app=web"}[flags], ns.Get("web").Annotations[stack.Key("match-labels")])
	}
	ns.Create(suite.PlainIngress("nameless", "nameless"))
	assert.Contains(t, suite.AsAdmin(t, 3, "adopt", ns.Name+"/nameless"), "give it one, such as app.kubernetes.io/name=nameless")
}
