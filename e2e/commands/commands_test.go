//go:build e2e

package commands

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	"github.com/myorg/ingress-reconciler/policy"
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector/explain"
	"github.com/myorg/ingress-reconciler/selector/route"
)

func TestExplainGivesEachReason(t *testing.T) {
	r := conformance.Route{
		Set: map[string]string{
			"match-labels": "app=web", "match-name-path-0": "web-*", "strategy": "newest", "strategy-path-1": "unique",
			"match-labels-path-2": "app=sohp", "match-labels-path-3": "app=Shop", "match-labels-path-4": "teir=front",
			"match-labels-path-5": "app=shop,!tier", "match-labels-path-6": "-",
		},
		Paths: []conformance.Path{{To: "gone"}, {Path: "/1"}, {Path: "/2"}, {Path: "/3"}, {Path: "/4"}, {Path: "/5"}, {Path: "/6"}, {Path: "/7", Resource: true}},
	}
	c := conformance.Case{Namespace: "explain", RouteName: "case-0", Stored: &r, Services: []conformance.Service{
		{Name: "web-old", Labels: "app=web"}, {Name: "web-new", Labels: "app=web", Born: 1}, {Name: "other", Labels: "app=web"},
		{Name: "web-grpc", Labels: "app=web", Ports: []string{"grpc:9000"}}, {Name: "web-dying", Labels: "app=web", Deleting: true},
		{Name: "web-bridge", Labels: "app=web,myorg.io/bridge=true"}, {Name: "shop", Labels: "app=shop,tier=front"},
	}}
	suite.Stage(t, []conformance.Case{c})
	args := []string{"explain", "explain/case-0", suite.Namespace{T: t, Name: "explain"}.Reader()}
	got := suite.ParseJSON[struct {
		Outcome string
		Slots   []explain.Explanation
	}](t, suite.Subcommand(t, 0, append(args, "-o", "json")...))

	assert.Equal(t, "stale", got.Outcome)
	assert.Equal(t, explain.Explanation{
		Slot: "path-0", Where: "/", Port: "80", Stored: "gone", Choice: "web-new",
		Options: []route.Setting{
			{Annotation: stack.Key("match-labels"), Value: "app=web"},
			{Annotation: stack.Key("match-name-path-0"), Value: "web-*"},
			{Annotation: stack.Key("strategy"), Value: "newest"},
		},
		Services: []explain.Verdict{
			{Name: "other", Reason: "is not named web-*"},
			{Name: "web-bridge", Reason: "carries the bridge label"},
			{Name: "web-dying", Reason: "is being deleted"},
			{Name: "web-grpc", Reason: "does not expose port 80: it has grpc:9000"},
			{Name: "web-new", Chosen: true, Reason: "wins by strategy newest"},
			{Name: "web-old", Reason: "loses to web-new by strategy newest"},
		},
	}, got.Slots[0])
	for slot, want := range map[int]string{
		1: "other is one of several candidates, and the strategy is unique",
		2: "shop fails app=sohp: it has app=shop (a misspelling?)",
		3: "shop fails app=Shop: it has app=shop (the letter case differs)",
		4: "shop fails teir=front: it has tier=front (a misspelling?)",
	} {
		assert.Equal(t, want, got.Slots[slot].Services[0].Name+" "+got.Slots[slot].Services[0].Reason)
	}
	table := suite.Subcommand(t, 3, append(args, "--strict")...)
	for _, want := range []string{
		"Ingress explain/case-0 is stale: path-0: gone -> web-new\n", "shop fails !tier: it has tier=front\n", "it has no label teir\n",
		"none: left alone: no selector governs it\n", "none: never rewritten: resource example.com/Bucket/placeholder\n",
	} {
		assert.Contains(t, table, want)
	}
	t.Log("\n" + table)
	assert.Contains(t, suite.Subcommand(t, 1, "explain", "explain/none", args[2]), "not found")
	assert.Contains(t, suite.Subcommand(t, 1, "explain", "default/web", args[2]), "forbidden")
}

func TestExplainGivesTheReasonsOfBridgesAndRules(t *testing.T) {
	services := []conformance.Service{
		{Name: "plain", Labels: "app=web", Endpoints: "r"}, {Name: "headless", Labels: "app=web", Headless: true, Endpoints: "r"},
		{Name: "external", Labels: "app=web", External: true},
		{Name: "cm-acme-http-solver-x", Labels: "app=web"}, {Name: conformance.BridgeName("web", "", "/taken")},
	}
	for i := range 17 {
		services = append(services, conformance.Service{Name: fmt.Sprintf("many-%02d", i), Labels: "app=many", Endpoints: "r"})
	}
	ingress := conformance.Case{Namespace: "explain-features", RouteName: "web", Services: services, Stored: &conformance.Route{
		Set: map[string]string{"match-labels": "app=web", "strategy": "round-robin"}, Paths: []conformance.Path{{}, {Path: "/taken"}},
	}}
	route := ingress
	route.Request = conformance.Route{Rules: make([]conformance.Rule, 3), Set: map[string]string{
		"match-labels": "app=web", "strategy": "weighted", "weights-rule-0": "app:0", "weights-rule-1": "none:1",
		"match-labels-rule-2": "app=many", "strategy-rule-2": "round-robin",
	}}
	route.Stored = &route.Request
	suite.Stage(t, []conformance.Case{ingress, route})

	args := []string{"explain", "explain-features/web", "--bridges", "--kubeconfig", suite.Cluster().Kubeconfig}
	shown := suite.Subcommand(t, 0, args...) + suite.Subcommand(t, 0, append(args, "--kind=HTTPRoute")...)
	for _, want := range []string{
		"plain gets an equal share", "headless is headless, and so cannot be bridged", "solver-x is cert-manager's solver",
		"external is an ExternalName Service, which cannot share a bridge", "plain is a candidate, and the bridge's name is taken",
		"plain is a candidate, and none has a weight above 0", "plain satisfies no entry of the weights", "many-16 comes after the 16 names",
	} {
		assert.Contains(t, shown, want)
	}
}

func TestControlCharactersReachTheTerminalEscaped(t *testing.T) {
	suite.UsePolicies(t)
	ns := suite.NewNamespace(t)
	ingress := ns.Create(stack.Ingress("web", "app=\x1b[2J\u009bweb\a"))
	ingress.TypeMeta = stack.Ingress("", "").TypeMeta
	ingress.Annotations[stack.Key("match-\x1b[2J")] = "x"
	file, err := json.Marshal(ingress)
	require.NoError(t, err)
	for _, format := range []string{"table", "json"} {
		explained := suite.Subcommand(t, 0, "explain", ns.Name+"/web", "--kubeconfig", suite.Cluster().Kubeconfig, "-o", format)
		assert.Regexp(t, `app=\\(x|u00)1b\[2J\\u009bweb`, explained)
		result := suite.Run(t, 0, "-o", format, "--log-format=text")
		checked := suite.Subcommand(t, 3, "check", "-f", suite.WriteFile(t, "web.json", string(file)), "-o", format)
		assert.NotRegexp(t, `[\x00-\x09\x0b-\x1f\x7f-\x9f]`, explained+checked+result.Stdout.String()+result.Stderr.String())
	}
}

func TestAdoptedIngressKeepsItsBackendsAndSurvivesAReplacement(t *testing.T) {
	ns := suite.SetUp(t)
	const tenant = "cluster.x-k8s.io/cluster-name=prod,cluster.x-k8s.io/tenant-service-name=relay"
	ns.AddService("a3f9", tenant+",pod-template-hash=5d8f7c9b6")
	ns.AddService("a000", "cluster.x-k8s.io/cluster-name=test,cluster.x-k8s.io/tenant-service-name=relay")
	ns.AddService("api-1", "app.kubernetes.io/name=api,app.kubernetes.io/version=1.2.0")
	ingress := stack.Ingress("web", "")
	ingress.Spec.Rules[0].HTTP.Paths[0] = stack.Path("/", "a3f9")
	ingress.Spec.DefaultBackend = new(stack.Path("", "api-1").Backend)
	before, reader := ns.Create(ingress), ns.Reader()

	patch := suite.Subcommand(t, 0, "adopt", ns.Name+"/web", reader)
	suite.Kubectl(t, "patch", "-n", ns.Name, "ingress/web", "--patch-file", suite.WriteFile(t, "patch.yaml", patch))
	assert.Equal(t, before.Spec, ns.Get("web").Spec)
	assert.Contains(t, suite.Subcommand(t, 1, "adopt", ns.Name+"/web", reader), "annotated already")

	ns.ReplaceService("a3f9", "ab71", tenant+",pod-template-hash=77c4d5f68")
	ns.ReplaceService("api-1", "api-2", "app.kubernetes.io/name=api,app.kubernetes.io/version=1.3.0")
	suite.Run(t, 0, "--strict")
	assert.Equal(t, []string{"ab71", "api-2"}, conformance.Backends(ns.Get("web")))

	ns.AddService("placeholder", "app.kubernetes.io/name=api")
	ns.Create(stack.Ingress("twin", ""))
	assert.Contains(t, suite.Subcommand(t, 3, "adopt", ns.Name+"/twin", reader), "can tell Services placeholder and api-2 apart")
}

func TestCheckAgreesWithAdmission(t *testing.T) {
	cases := slices.DeleteFunc(conformance.Table(), func(c conformance.Case) bool { return c.Stored != nil })
	for i := range cases {
		cases[i].Namespace = fmt.Sprint("check-", i)
		// check resolves only where the input has a Service. No selector matches these.
		cases[i].Services = append(slices.Clone(cases[i].Services),
			conformance.Service{Name: "zz", Labels: "myorg.io/bridge=true"}, conformance.Service{Name: "zz", Labels: "myorg.io/bridge=true", Other: true})
	}
	suite.Stage(t, cases)
	for _, c := range cases {
		options := map[bool]policy.Options{false: stack.Policies(route.CEL), true: stack.AllPolicies()}[c.Features]
		suite.UsePolicies(t, options)
		t.Run(c.Name, func(t *testing.T) {
			actual, code := suite.Admit(t, c), 0
			if actual.Refusal != "" {
				code = 3
			}
			cmd := suite.Reconciler().Command(t.Context(), "check", "-f", "-", "-o", "json", "--gateway-routes=httproute,grpcroute,tlsroute,tcproute", fmt.Sprint("--bridges=", c.Features))
			cmd.Stdin = bytes.NewReader(manifestOf(t, c))
			got := suite.ParseJSON[struct {
				Findings []struct{ Message string }
				Routes   []struct{ Backends []report.Backend }
			}](t, suite.Start(t, cmd).Wait(code).Stdout.String())

			// These warn of what admission does in silence.
			silent := regexp.MustCompile("names the real Service|it names placeholder|it is pinned to|and is ignored|ready endpoint")
			got.Findings = slices.DeleteFunc(got.Findings, func(f struct{ Message string }) bool { return silent.MatchString(f.Message) })
			require.Equal(t, actual.Refusal+actual.Warning != "", len(got.Findings) > 0)
			for _, finding := range got.Findings {
				assert.Contains(t, actual.Refusal+actual.Warning, strings.SplitN(finding.Message, ": ", 2)[1])
			}
			if code != 0 {
				return
			}
			predicted := map[string]string{}
			for _, checked := range got.Routes {
				for _, backend := range checked.Backends {
					predicted[backend.Slot] = backend.To
				}
			}
			written := options.FromObject(c.Object(c.Request)).Slots
			for i, slot := range options.FromObject(actual.Route).Slots {
				assert.Equal(t, slot.Backends.String(), cmp.Or(predicted[slot.ID], written[i].Backends.String()), slot.ID)
			}
		})
	}
}

// manifestOf returns the case's request, and its namespaces and Services as the
// API server holds them.
func manifestOf(t *testing.T, c conformance.Case) []byte {
	objects := []runtime.Object{c.Object(c.Request)}
	for _, namespace := range c.Namespaces() {
		services, err := suite.Cluster().Dynamic.Resource(corev1.SchemeGroupVersion.WithResource("services")).Namespace(namespace.Name).List(t.Context(), metav1.ListOptions{})
		require.NoError(t, err)
		endpoints, err := suite.Cluster().Dynamic.Resource(discoveryv1.SchemeGroupVersion.WithResource("endpointslices")).Namespace(namespace.Name).List(t.Context(), metav1.ListOptions{})
		require.NoError(t, err)
		// With any slice in the input, a Service without one is known not to be ready.
		unrelated := stack.EndpointSlice("zz", "")
		unrelated.APIVersion, unrelated.Kind, unrelated.Namespace = "discovery.k8s.io/v1", "EndpointSlice", namespace.Name
		namespace.APIVersion, namespace.Kind = "v1", "Namespace"
		objects = append(objects, namespace, services, endpoints, unrelated)
	}
	var documents []byte
	for _, object := range objects {
		text, err := yaml.Marshal(object)
		require.NoError(t, err)
		documents = slices.Concat(documents, []byte("---\n"), text)
	}
	return documents
}
