package manifest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/selector/route"
)

const (
	serviceJSON = `{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}}`
	ingressHead = "apiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata:\n  name: web\n"
	serviceHead = "apiVersion: v1\nkind: Service\nmetadata:\n  name: web\n"
)

func readText(t *testing.T, text string) *Set {
	t.Helper()
	set, err := Read([]string{"-"}, strings.NewReader(text), Options{Namespace: "a"})
	require.NoError(t, err)
	return set
}

// describe gives all that a Set holds, a line each.
func describe(set *Set) string {
	var lines []string
	for _, route := range set.Routes {
		line := fmt.Sprintf("route %s/%s at %s", route.Object.GetNamespace(), route.Object.GetName(), route.At(""))
		if route.Unrendered != "" {
			line += " unrendered"
		}
		lines = append(lines, line)
	}
	for _, service := range set.Services {
		lines = append(lines, "service "+service.Namespace+"/"+service.Name)
	}
	for _, namespace := range set.Namespaces {
		lines = append(lines, "namespace "+namespace.Name)
	}
	for _, namespace := range slices.Sorted(maps.Keys(set.Uncertain)) {
		lines = append(lines, "uncertain "+namespace)
	}
	for _, fault := range slices.Concat(set.Faults, set.Warnings) {
		lines = append(lines, fmt.Sprintf("%s: %s", fault.Position, fault.Message))
	}
	lines = append(lines, slices.Sorted(maps.Keys(set.Notes))...)
	return strings.ReplaceAll(strings.Join(lines, "\n"), stdinName+":", "line ")
}

func TestObjectsAreFoundInEveryLayout(t *testing.T) {
	const one, two = "service a/web", "service a/web\nservice a/web"
	for name, c := range map[string]struct{ text, want string }{
		"documents":                  {"# top\n---\n" + serviceHead + "---\n" + ingressHead, "route a/web at line 8\n" + one},
		"a document on its dashes":   {serviceHead + "--- " + serviceJSON, two},
		"a directive":                {"%YAML 1.1\n---\n" + serviceHead, one},
		"a JSON stream with tabs":    {serviceJSON + "\n\t" + serviceJSON, two},
		"a JSON array":               {"[" + serviceJSON + "," + serviceJSON + "]", two},
		"a typed list":               {"{apiVersion: v1, kind: ServiceList, items: [{metadata: {name: web}}]}", one},
		"merges":                     {"x: &x {kind: Service}\ny: &y {apiVersion: v1}\n<<: *x\n<<: [*y]\nmetadata: {name: web}", one},
		"its own namespace":          {serviceHead + "  namespace: b", "service b/web"},
		"an older Gateway version":   {"{apiVersion: gateway.networking.k8s.io/v1beta1, kind: HTTPRoute, metadata: {name: web}, new: 1}", "route a/web at line 1"},
		"a Namespace":                {"{apiVersion: v1, kind: Namespace, metadata: {name: b}}", "namespace b"},
		"another group's Service":    {"{apiVersion: serving.knative.dev/v1, kind: Service}", ""},
		"another kind":               {"{apiVersion: v1, kind: ConfigMap}", ""},
		"a byte order mark":          {"\ufeff" + serviceHead, one},
		"an annotation that is null": {serviceHead + "  annotations: {a: }", one},
	} {
		assert.Equal(t, c.want, describe(readText(t, c.text)), name)
	}
}

func TestFaultsNameTheLineAndTheCause(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"broken YAML hides no other document": {"a: b\nc: d: e\n---\n" + serviceHead,
			"service a/web\nline 2: broken YAML or JSON: mapping values are not allowed in this context"},
		"tabs": {"a:\n\tb: c",
			"line 2: broken YAML or JSON: found character that cannot start any token; YAML is indented with spaces, not tabs"},
		"a template with a route": {"{{- if .a }}\n" + ingressHead,
			"line 1: broken YAML or JSON: did not find expected node content; if this is a template, render it first"},
		"a template as a value": {ingressHead + "spec: {{ .spec }}",
			"line 1: Ingress web: a map stands where a key should: if this is a template, render it first"},
		"values that are no strings": {ingressHead + "  annotations:\n    a: yes\n    b: [c]\n  labels:\n    d: {e: f}",
			"line 6: Ingress web: a is read as true, not as a string: put it in quotes\nline 7: Ingress web: b is a list, and must be one string, as in app=web,tier=api\nline 9: Ingress web: d is a map, and must be one string, as in app=web,tier=api"},
		"an unknown field of an Ingress": {ingressHead + "sepc: {}",
			`line 1: Ingress web: unknown field "sepc"`},
		"a wrong type": {serviceHead + "spec: 1",
			"line 1: Service web: cannot unmarshal number into Go struct field Service.spec of type v1.ServiceSpec"},
		"no name": {"{apiVersion: v1, kind: Service}",
			"line 1: Service: metadata.name is missing"},
		"no kind": {"{metadata: {annotations: {}}, spec: {rules: []}}",
			"line 1: this looks like an Ingress or an HTTPRoute, but has no kind"},
		"an outdated version": {"{apiVersion: extensions/v1beta1, kind: Ingress}",
			`line 1: Kubernetes serves no kind "Ingress" at apiVersion "extensions/v1beta1": an Ingress is networking.k8s.io/v1, a Gateway route gateway.networking.k8s.io/v1, and a Service v1`},
		"a missing separator": {serviceHead + serviceHead,
			`line 5: the key "apiVersion" stands twice: remove one, or put --- between two objects`},
		"a repeated label": {serviceHead + "  labels:\n    a: b\n    a: c",
			`line 7: the key "a" stands twice: remove one, or put --- between two objects`},
		"an alias that contains itself": {"a: &a [*a]",
			"line 1: YAML aliases expand to more than 1 MiB, or contain themselves"},
		"too many marks": {"[a" + strings.Repeat(",", maxMarks),
			"line 1: the document has more than 500000 values and comments: split it, or leave the file out with --exclude"},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, describe(readText(t, c.text))) })
	}
}

func TestWhatIsNotRenderedIsNotTakenAsKnown(t *testing.T) {
	const passedOver = "uncertain a\n<stdin> has a template with no route in it, which was passed over"
	for name, c := range map[string]struct{ text, want string }{
		"a variable in a selector":         {ingressHead + "  annotations:\n    a.io/backend-match-labels: app=${APP}", "route a/web at line 1 unrendered"},
		"a variable in a host":             {ingressHead + "spec: {rules: [{host: '${HOST}'}]}", "route a/web at line 1"},
		"a variable in a host with a line": {ingressHead + "  annotations: {a.io/backend-match-by-path: x}\nspec: {rules: [{host: '${HOST}'}]}", "route a/web at line 1 unrendered"},
		"a variable in a label":            {serviceHead + "  namespace: b\n  labels:\n    app: ${APP}", "uncertain b"},
		"a variable in a port":             {serviceHead + "spec: {ports: [{port: '${PORT}'}]}", "service a/web"},
		"a variable elsewhere":             {serviceHead + "spec: {healthCheckNodePort: '${PORT}'}", "service a/web"},
		"a variable in a Namespace":        {"{apiVersion: v1, kind: Namespace, metadata: {name: '${NAME}'}}", ""},
		"a template in a label":            {serviceHead + "  labels: {app: '{{ .app }}'}", passedOver},
		"a template as a value":            {serviceHead + "spec: {{ .spec }}", passedOver},
		"a template that is no YAML":       {"{{- if .a }}\n" + serviceHead, passedOver},
	} {
		assert.Equal(t, c.want, describe(readText(t, c.text)), name)
	}
}

func TestRouteKnowsTheLinesOfItsAnnotations(t *testing.T) {
	route := readText(t, "a: b\n---\n"+ingressHead+"  annotations:\n    a.io/backend-strategy: ${HOW}").Routes[0]
	assert.Equal(t, 8, route.At("a.io/backend-strategy").Line)
	assert.Equal(t, 3, route.At("absent").Line)
	assert.True(t, route.Mentions("a.io/backend-"))
	assert.False(t, route.Mentions("b.io/backend-"))
}

func TestALargeListIsCutIntoItsItems(t *testing.T) {
	padding := strings.Repeat(",", maxMarks)
	for text, want := range map[string][]string{
		"apiVersion: v1\nitems:\n- a: b\n  c: d\n- e\nkind: List\n#" + padding: {"- a: b\n  c: d\n", "- e\n"},
		`{"x": "` + padding + `", "items": [{"a": 1}, 2]}`:                     {`{"a": 1}`, "2"},
		`{"items": [1, 2]}`: {`{"items": [1, 2]}`},
	} {
		var pieces []string
		for piece := range (part{text: []byte(text)}).pieces() {
			assert.Equal(t, string(piece.text), text[piece.offset:][:len(piece.text)])
			pieces = append(pieces, string(piece.text))
		}
		assert.Equal(t, want, pieces)
	}
}

func TestReadingStopsOnceThereAreTooManyFaults(t *testing.T) {
	set := readText(t, strings.Repeat("a: b: c\n---\n", 2*MaxFindings)+serviceHead)
	assert.Len(t, set.Faults, MaxFindings+1)
	assert.Empty(t, set.Services)
}

func TestReadFailsOnAnEmptyOrBrokenStdin(t *testing.T) {
	_, err := Read([]string{"-"}, strings.NewReader(""), Options{})
	require.EqualError(t, err, "standard input is empty: did the command before this one fail?")
	_, err = Read([]string{"-"}, iotest.ErrReader(iotest.ErrTimeout), Options{})
	assert.EqualError(t, err, "read <stdin>: timeout")
}

func TestCatalogHasTheLastServiceOfANameAndEachConsent(t *testing.T) {
	set := readText(t, serviceHead+"spec: {ports: [{port: 80}]}\n---\n"+serviceHead+`spec: {ports: [{port: 81}]}
---
{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: web, labels: {kubernetes.io/service-name: web}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: open, annotations: {myorg.io/allow-backends-from: a}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: closed}}`)
	resolver := route.Config{Prefix: route.DefaultPrefix}
	assert.EqualValues(t, 81, set.Catalog(resolver).Service("a", "web").Ports[0].Number)
	assert.Len(t, set.endpoints["a"], 1)
	consents := set.Consents(resolver)
	assert.True(t, consents["open"].Allows("a"))
	assert.Contains(t, consents, "closed")
	assert.False(t, consents["closed"].Allows("a"))
}
