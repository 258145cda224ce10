package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func ingressYAML(backend string, annotations ...string) string {
	return fmt.Sprintf(`apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
  annotations:
    %s
spec:
  defaultBackend:
    service:
      name: %s
      port:
        number: 80
---
`, strings.Join(annotations, "\n    "), backend)
}

func serviceYAML(name, app, port string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Service\nmetadata:\n  name: %s\n  labels:\n    app: %s\nspec:\n  ports:\n    - port: %s\n---\n", name, app, port)
}

const selectsWeb = "myorg.io/backend-match-labels: app=web"

type folder map[string]string

// enter makes the folder the current one. A text of "-> TARGET" is a link.
func (f folder) enter(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range f {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			require.NoError(t, os.Symlink(target, name))
		} else {
			require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
		}
	}
}

func TestCheckOnRealRepositories(t *testing.T) {
	web, other := ingressYAML("placeholder", selectsWeb), serviceYAML("other", "other", "80")
	bad := ingressYAML("placeholder", selectsWeb, "myorg.io/backend-strategy: new")
	patch := "apiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata:\n  name: web\n  annotations:\n    "
	for name, c := range map[string]struct {
		files folder
		code  int
		says  string
	}{
		"a patch of a Service": {folder{
			"base/kustomization.yaml": "", "base/all.yaml": web + serviceYAML("web", "web", "80"),
			"prod/kustomization.yaml": "", "prod/patches/service.yaml": "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: NodePort}}",
		}, 0, "kubectl kustomize base | ingress-reconciler check -f -"},
		"a patch of an annotation":         {folder{"kustomization.yaml": "", "patch.yaml": patch + "myorg.io/backend-match-labels-path-3: app=web"}, 0, "findings: 0"},
		"a patch with lines":               {folder{"kustomization.yaml": "", "patch.yaml": patch + `myorg.io/backend-match-by-path: "/api: app=api"`}, 0, "findings: 0"},
		"a wrong value in a patch":         {folder{"kustomization.yaml": "", "patch.yaml": patch + "myorg.io/backend-strategy: new"}, 3, "patch.yaml:6: error"},
		"labels from a kustomization":      {folder{"kustomization.yaml": "labels: [{pairs: {app: web}}]", "all.yaml": web + other}, 0, "findings: 0"},
		"a chart":                          {folder{"app/Chart.yaml": "name: app", "app/templates/web.yaml": ingressYAML("{{ .Values.name }}", selectsWeb)}, 0, "helm template app |"},
		"a template with no route":         {folder{"cm.yaml": "{{- if .Values.a }}\nkind: ConfigMap\n{{- end }}", "service.yaml": serviceYAML("{{ .Name }}", "web", "80"), "web.yaml": web + other}, 0, "findings: 0"},
		"a variable in a selector":         {folder{"all.yaml": ingressYAML("placeholder", "myorg.io/backend-match-labels: app=${APP}") + other}, 0, "${VARIABLE}"},
		"a variable in a label":            {folder{"all.yaml": web + other + serviceYAML("web", "${APP}", "80")}, 0, "findings: 0"},
		"a variable in the port":           {folder{"all.yaml": strings.Replace(web, "80", "${PORT}", 1) + other}, 0, "findings: 0"},
		"a variable in another port":       {folder{"all.yaml": web + serviceYAML("web", "web", "80") + serviceYAML("db", "db", `"${PORT}"`)}, 0, "in the input: 1, findings: 0"},
		"a variable in a host with a line": {folder{"a.yaml": patch + `myorg.io/backend-match-by-path: "a.io/: app=web"` + "\nspec: {rules: [{host: '${HOST}'}]}"}, 0, "findings: 0"},
		"a pin to a missing Service":       {folder{"a.yaml": ingressYAML("placeholder", selectsWeb, "myorg.io/backend-match-pin: wbe") + other}, 0, "warning: Ingress default/web: default: it is pinned to Service wbe"},
		"a mistyped kind":                  {folder{"a.yaml": "{apiVersion: gateway.networking.k8s.io/v1, kind: TlsRoute}"}, 3, "serves no kind"},
		"a fault beside a variable":        {folder{"all.yaml": web + serviceYAML("db", "db", `"${PORT}"`)}, 3, "matches no Service"},
		"a fault after broken YAML":        {folder{"all.yaml": "a: b: c\n---\n" + bad}, 3, "all.yaml:9: error"},
		"a dangling link":                  {folder{"a.yaml": "-> nowhere", "b.yaml": bad}, 3, "findings: 2"},
		"a linked folder and a loop":       {folder{".store/web.yaml": bad, "apps": "-> .store", "again": "-> .store", "loop": "-> ."}, 3, "findings: 1"},
		"excluded":                         {folder{"tests/broken/web.yaml": bad, "a/web.bad.yaml": bad}, 0, "findings: 0"},
		"a misspelt option":                {folder{"a.yaml": ingressYAML("placeholder", selectsWeb, "myorg.io/backend-stratgy: newest")}, 0, "a.yaml:7: warning: Ingress default/web: myorg.io/backend-stratgy looks like"},
		"underscores":                      {folder{"a.yaml": ingressYAML("web", "myorg.io/backend_match_labels: app=web")}, 0, "misspelling of myorg.io/backend-match-labels"},
		"another prefix":                   {folder{"a.yaml": ingressYAML("web", "acme.com/backend-match-labels: app=web")}, 0, "pass it as --annotation-prefix"},
		"a placeholder left alone":         {folder{"a.yaml": ingressYAML("placeholder", "a: b")}, 0, "warning: Ingress default/web: default: it names placeholder"},
		"a real name is refused":           {folder{"a.yaml": ingressYAML("other", selectsWeb) + other + serviceYAML("web", "web", "80")}, 3, "does not match Service other, which the backend names"},
	} {
		t.Run(name, func(t *testing.T) {
			c.files.enter(t)
			code, stdout, stderr := invoke(t, nil, "", "check", "-f", ".", "--exclude", "tests/broken/", "--exclude", "*.bad.yaml")
			assert.Equal(t, c.code, code, stdout+stderr)
			assert.Contains(t, stdout, c.says)
		})
	}
}

func TestCheckReadsALargeListAnItemAtATime(t *testing.T) {
	padding := `"x": [` + strings.Repeat("0,", 300_000) + "0]"
	items := []string{`{"kind": "ConfigMap", ` + padding + "}", `{"kind": "ConfigMap", ` + padding + "}", `{"apiVersion": "v1", "kind": "Service"}`}
	for _, text := range []string{
		"apiVersion: v1\nitems:\n- " + strings.Join(items, "\n- ") + "\nkind: List\n",
		"{\"apiVersion\": \"v1\",\n\"items\": [\n" + strings.Join(items, ",\n") + "]}",
	} {
		_, report := checkText(t, text)
		require.Len(t, report.Findings, 1)
		assert.Equal(t, "<stdin>:5 Service: metadata.name is missing", fmt.Sprint(report.Findings[0].Position, " ", report.Findings[0].Message))
	}
}

func TestExplainAFileWithNoCluster(t *testing.T) {
	slice := "{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: b, labels: {kubernetes.io/service-name: b}}, ports: [{port: 80}], endpoints: [{addresses: [192.0.2.1]}]}"
	text := ingressYAML("placeholder", "acme.com/backend-match-labels: app=web", "acme.com/backend-strategy: first", "acme.com/backend-match-endpoints: ready")
	code, stdout, stderr := invoke(t, nil, text+serviceYAML("a", "web", "80")+serviceYAML("b", "web", "80")+slice, "explain", "-f", "-")
	assert.Equal(t, exitDone, code)
	assert.Equal(t, "Using --annotation-prefix=acme.com from the file.\n", stderr)
	for _, want := range []string{"Ingress default/web would be admitted\n", "choice   b\n", "a is not ready (ready endpoints: 0)\n"} {
		assert.Contains(t, stdout, want)
	}

	code, stdout, _ = invoke(t, nil, text, "explain", "-f", "-", "--strict", "-o", "json")
	var explained explanation
	require.NoError(t, json.Unmarshal([]byte(stdout), &explained))
	assert.Equal(t, exitStrict, code)
	assert.Contains(t, fmt.Sprint(explained.Outcome, " ", explained.Reason), `refused default: selector "app=web" in namespace default matches no Service`)
}

func TestExplainAFileNeverPassesADeadRoute(t *testing.T) {
	web := serviceYAML("web", "web", "80")
	folder{
		"kustomization.yaml": "", "good.yaml": ingressYAML("placeholder", selectsWeb) + web, "typo.yaml": ingressYAML("placeholder", "myorg.io/backend-labels: app=web") + web,
		"pin.yaml": ingressYAML("placeholder", selectsWeb, "myorg.io/backend-match-pin: gone") + web, "variable.yaml": ingressYAML("placeholder", selectsWeb+"${X}") + web,
	}.enter(t)
	for name, want := range map[string]int{"good.yaml": exitDone, "typo.yaml": exitStrict, "pin.yaml": exitStrict, "variable.yaml": exitFailed} {
		code, stdout, stderr := invoke(t, nil, "", "explain", "-f", name, "--strict")
		assert.Equal(t, want, code, name+stdout+stderr)
	}
}
