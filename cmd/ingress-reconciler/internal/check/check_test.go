package check

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/cmd/ingress-reconciler/internal/check/manifest"
	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector/route"
)

const selectsWeb = "myorg.io/backend-match-labels: app=web"

// ingress has its annotations from line 4 on.
func ingress(backend string, annotations ...string) string {
	return fmt.Sprintf(`metadata:
  name: web
  annotations:
    %s
apiVersion: networking.k8s.io/v1
kind: Ingress
spec: {defaultBackend: {service: {name: %s, port: {number: 80}}}}
---
`, strings.Join(annotations, "\n    "), backend)
}

func service(name, app string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Service, metadata: {name: %s, labels: {app: %s}}, spec: {ports: [{port: 80}]}}\n---\n", name, app)
}

func read(t *testing.T, text string) *manifest.Set {
	t.Helper()
	input, err := manifest.Read([]string{"-"}, strings.NewReader(text), manifest.Options{Namespace: "a"})
	require.NoError(t, err)
	return input
}

func withBridges() config.Settings {
	settings := config.Default()
	settings.Bridges = true
	return settings
}

func describe(findings []Finding) string {
	var lines []string
	for _, finding := range findings {
		lines = append(lines, fmt.Sprintf("%d %s: %s", finding.Line, finding.Severity, finding.Message))
	}
	return strings.Join(lines, "\n")
}

func TestFindingsAreWhatAdmissionWouldSayOrHide(t *testing.T) {
	web := service("web", "web")
	other := service("other", "other")
	looksIntoB := ingress("placeholder", selectsWeb, "myorg.io/backend-namespace: b")
	for name, c := range map[string]struct {
		input    string
		resolved int
		want     string
	}{
		"a match":               {ingress("placeholder", selectsWeb) + web, 1, ""},
		"no Services at all":    {ingress("placeholder", selectsWeb), 0, ""},
		"no annotations":        {ingress("web", "a: b") + web, 0, ""},
		"an unrendered Service": {ingress("placeholder", selectsWeb) + other + service("web", `"${APP}"`), 0, ""},
		"no match": {ingress("placeholder", selectsWeb) + other, 1,
			`4 error: Ingress a/web: default: selector "app=web" in namespace a matches no Service: create the Service, correct the selector, or set myorg.io/backend-on-no-match: wait`},
		"a wrong value": {ingress("placeholder", selectsWeb, "myorg.io/backend-strategy: new"), 0,
			`5 error: Ingress a/web: myorg.io/backend-strategy: "new" is not a strategy: write first, newest, oldest, sticky, unique, round-robin or weighted`},
		"a wrong value beside a variable": {ingress(`"${NAME}"`, selectsWeb, "myorg.io/backend-strategy: new"), 0,
			`5 error: Ingress a/web: myorg.io/backend-strategy: "new" is not a strategy: write first, newest, oldest, sticky, unique, round-robin or weighted`},
		"two matches": {ingress("placeholder", selectsWeb) + web + service("web2", "web"), 1,
			`4 warning: Ingress a/web: default: selector "app=web" in namespace a matches 2 Services: unless one replaces the others, narrow the selector, or set myorg.io/backend-strategy to choose`},
		"a dead pin": {ingress("placeholder", selectsWeb, "myorg.io/backend-match-pin: gone") + web, 1,
			"1 warning: Ingress a/web: default: it is pinned to Service gone, which does not exist: pin another, or unpin it"},
		"a real name is refused": {ingress("other", selectsWeb) + web + other, 1,
			`4 error: Ingress a/web: default: selector "app=web" in namespace a does not match Service other, which the backend names: write placeholder to have a Service chosen, or set myorg.io/backend-match-labels-default to "-" to keep this one`},
		"a real name is replaced": {ingress("other", "myorg.io/backend-match-labels-default: app=web") + web + other, 1,
			`1 warning: Ingress a/web: default: it names the real Service other, which the selector would replace by web: write placeholder if that is meant, or give the slot the selector "-" to keep the name`},
		"a placeholder with no selector": {ingress("placeholder", "a: b"), 0,
			"1 warning: Ingress a/web: default: it names placeholder, which does not exist, and has no selector: write a Service's name, or a selector in myorg.io/backend-match-labels"},
		"a misspelt key is told once": {ingress("placeholder", "myorg.io/backend_match_labels: app=web"), 0,
			"4 warning: Ingress a/web: myorg.io/backend_match_labels looks like a misspelling of myorg.io/backend-match-labels, and is ignored"},
		"a kind that is not covered": {"{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: web, annotations: {" + selectsWeb + "}}}", 0,
			"1 warning: HTTPRoute a/web: it was not checked: pass --gateway-routes=httproute if the cluster has it"},
		"another namespace that is not in the input": {looksIntoB + web, 0, ""},
		"another namespace that does not consent": {looksIntoB + "{apiVersion: v1, kind: Namespace, metadata: {name: b}}", 1,
			`4 error: Ingress a/web: default: selector "app=web" in namespace b has no consent: ask for a to be listed in that namespace's annotation myorg.io/allow-backends-from`},
	} {
		t.Run(name, func(t *testing.T) {
			found := Manifests(read(t, c.input), withBridges())
			assert.Equal(t, c.want, describe(found.Findings))
			assert.Equal(t, c.resolved, found.Resolved())
		})
	}
}

func TestReportGivesTheBackendsOfAResolvedRoute(t *testing.T) {
	assert.Equal(t, Report{
		Findings: []Finding{},
		Notes:    []string{},
		Routes: []Route{{
			Position: manifest.Position{File: "<stdin>", Line: 1}, Kind: route.Ingress, Namespace: "a", Name: "web", Resolved: true,
			Backends: []report.Backend{{Slot: "default", Selector: "app=web", From: "placeholder", To: "web"}},
		}},
	}, Manifests(read(t, ingress("placeholder", selectsWeb)+service("web", "web")), config.Default()))
}

func TestARepeatedRouteIsNotedOnlyIfServicesWereUsed(t *testing.T) {
	twice := strings.Repeat(ingress("placeholder", selectsWeb), 2)
	assert.Empty(t, Manifests(read(t, twice), config.Default()).Notes)
	assert.Equal(t,
		[]string{"a route stands more than once, and all Services were taken together: check each environment by itself"},
		Manifests(read(t, twice+service("web", "web")), config.Default()).Notes)
}

func TestNoNumberOfWarningsHidesAnError(t *testing.T) {
	input := read(t, ingress("placeholder", selectsWeb, "myorg.io/backend-strategy: new"))
	input.Warnings = make([]manifest.Fault, manifest.MaxFindings+1)
	found := Manifests(input, config.Default())
	assert.Len(t, found.Findings, manifest.MaxFindings+1)
	assert.True(t, found.Fails(false))
	assert.Equal(t, []string{"only the first 1000 warnings are shown"}, found.Notes)
}

func TestFindingsAreSortedByFileAndLine(t *testing.T) {
	at := func(file string, line int) manifest.Fault {
		return manifest.Fault{Position: manifest.Position{File: file, Line: line}, Message: file}
	}
	input := &manifest.Set{Faults: []manifest.Fault{at("b", 1), at("a", 9)}, Warnings: []manifest.Fault{at("a", 2)}}
	assert.Equal(t, "2 warning: a\n9 error: a\n1 error: b", describe(Manifests(input, config.Default()).Findings))
}

func TestWarningsFailOnlyAStrictCheck(t *testing.T) {
	warned := Report{Findings: []Finding{{Severity: Warning}}}
	assert.False(t, warned.Fails(false))
	assert.True(t, warned.Fails(true))
	assert.False(t, Report{}.Fails(true))
}

func TestRequestIsAdmittedOnlyIfTrafficWouldArrive(t *testing.T) {
	for name, c := range map[string]struct {
		route          string
		want           report.Outcome
		needsAttention bool
	}{
		"a match":        {ingress("placeholder", selectsWeb), Admitted, false},
		"no match":       {ingress("placeholder", selectsWeb+"x"), report.Refused, true},
		"a dead pin":     {ingress("placeholder", selectsWeb, "myorg.io/backend-match-pin: gone"), report.Unresolved, true},
		"no selector":    {ingress("placeholder", "a: b"), report.Unresolved, true},
		"another prefix": {ingress("web", "acme.com/backend-match-labels: app=web"), Admitted, true},
	} {
		resolver := config.Default().Config
		input := read(t, c.route+service("web", "web"))
		result := Request(resolver, input.Routes[0].Object, nil, input.Catalog(resolver))
		assert.Equal(t, c.want, result.Outcome, name)
		assert.Equal(t, c.needsAttention, result.NeedsAttention(), name)
	}
}
