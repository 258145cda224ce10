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
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/myorg/ingress-reconciler/cmd/ingress-reconciler/internal/check"
)

const examples = "../../../../manifests/examples"

func checkText(t *testing.T, text string) (int, check.Report) {
	t.Helper()
	code, stdout, stderr := invoke(t, nil, text, "check", "-f", "-", "-o", "json")
	var report check.Report
	require.NoError(t, json.Unmarshal([]byte(stdout), &report), stderr)
	return code, report
}

func TestExamplesPassTheCheck(t *testing.T) {
	code, stdout, _ := invoke(t, nil, "", "check", "-f", examples, "--strict", "--bridges", "--httproutes", "--gateway-routes=tlsroute")
	assert.Equal(t, exitDone, code)
	assert.Equal(t, "annotated routes: 12, checked against Services in the input: 12, findings: 0\n", stdout)

	code, stdout, _ = invoke(t, nil, "", "check", "-f", examples)
	assert.Equal(t, exitStrict, code)
	assert.Contains(t, stdout, "needs bridges")
	assert.Contains(t, stdout, "warning: HTTPRoute default/store: it was not checked")
}

func TestCheckJudgesConsentOnlyIfTheNamespaceIsInTheInput(t *testing.T) {
	file, err := os.ReadFile(filepath.Join(examples, "bridges", "other-namespace.yaml"))
	require.NoError(t, err)
	_, withoutNamespace, _ := strings.Cut(string(file), "---\n")
	for want, text := range map[string]string{
		"in the input: 0, findings: 0": withoutNamespace,
		"has no consent":               strings.Replace(string(file), "from: team-a", "from: team-b", 1),
	} {
		_, stdout, _ := invoke(t, nil, text, "check", "-f", "-", "--bridges")
		assert.Contains(t, stdout, want)
	}
}

func TestCheckReadsFilesHoweverTheyWereSaved(t *testing.T) {
	file, err := os.ReadFile(filepath.Join(examples, "several-paths.yaml"))
	require.NoError(t, err)
	clean := string(file)
	var objects []string
	for document := range strings.SplitSeq(clean, "---\n") {
		object, err := yaml.YAMLToJSON([]byte(document))
		require.NoError(t, err)
		objects = append(objects, string(object))
	}
	utf16 := func(order unicode.Endianness, bom unicode.BOMPolicy) string {
		text, err := unicode.UTF16(order, bom).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
		require.NoError(t, err)
		return text
	}
	for name, text := range map[string]string{
		"clean":              clean,
		"CRLF":               strings.ReplaceAll(clean, "\n", "\r\n"),
		"BOMs":               "\ufeff" + strings.ReplaceAll(clean, "---\n", "---\n\ufeff"),
		"PowerShell":         utf16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE":           utf16(unicode.BigEndian, unicode.UseBOM),
		"Latin-1 comment":    clean + "# caf\xe9",
		"directive":          "%YAML 1.1\n---\n" + clean,
		"helm template":      strings.ReplaceAll("---\n"+clean, "---\n", "---\n# Source: x\n---\nkind: ConfigMap\n---\n") + "---\n",
		"List":               `{"apiVersion":"v1","kind":"List","items":[` + strings.Join(objects, ",\n\t") + "]}",
		"JSON stream":        strings.Join(objects, "\n"),
		"JSON array":         "[" + strings.Join(objects, ",") + "]",
		"typed list":         `{"apiVersion":"v1","kind":"ServiceList","items":[` + strings.NewReplacer(`"apiVersion":"v1",`, "", `"kind":"Service",`, "").Replace(objects[0]+","+objects[1]) + "]}" + objects[2],
		"explicit namespace": strings.Replace(clean, "metadata:\n", "metadata:\n  namespace: default\n", 1),
		"anchors": "kind: List\nbase: &base {myorg.io/backend-match-labels: 'app=shop, tier=web'}\nitems:\n- " + objects[0] + "\n- " + objects[1] + "\n- " +
			strings.Replace(objects[2], `"myorg.io/backend-match-labels":"app=shop, tier=web"`, "<<: *base ", 1),
	} {
		t.Run(name, func(t *testing.T) {
			code, report := checkText(t, text)
			require.Equal(t, exitDone, code, report.Findings)
			require.Len(t, report.Routes, 1)
			assert.Equal(t, "[{path-0 app=shop, tier=web placeholder shop-web-5d8f} {path-1 app=shop, tier=api placeholder shop-api-91c3}]",
				fmt.Sprint(report.Routes[0].Backends))
		})
	}
}

func TestCheckNamesTheLineAndTheCause(t *testing.T) {
	ingress := func(annotations string) string {
		return "apiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata:\n  name: web\n  annotations:\n    " + annotations +
			"\nspec: {defaultBackend: {service: {name: placeholder, port: {number: 80}}}}\n"
	}
	const key = "myorg.io/backend-match-labels"
	good := ingress(key + ": app=web")
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := range 20 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 8))
	}
	for want, text := range map[string]string{
		`7: Ingress default/web: myorg.io/backend-strategy: "new" is not`: ingress(key + ": app=web\n    myorg.io/backend-strategy: new"),
		`6: Ingress default/web: default: selector "app=web" in`:          good + "---\n{apiVersion: v1, kind: Service, metadata: {name: a}}",
		"6: Ingress web: " + key + " is a map":                            ingress(key + ":\n      app: web"),
		"6: Ingress web: " + key + " is a list":                           ingress(key + ": [app=web]"),
		"6: Ingress web: flag is read as true":                            ingress("flag: yes"),
		"6: broken YAML or JSON: mapping values are not allowed":          ingress(key + ": app: web"),
		"1: Ingress web: a map stands where a key should":                 ingress(key + ": {{ .Values.selector }}"),
		`1: Ingress web: unknown field "metadata.annotation"`:             strings.Replace(good, "annotations", "annotation", 1),
		`1: Kubernetes serves no kind "Ingress" at apiVersion "extension`: strings.Replace(good, "networking.k8s.io/v1", "extensions/v1beta1", 1),
		`1: Kubernetes serves no kind "service" at apiVersion "V1."`:      "{apiVersion: V1., kind: service}",
		"1: Service: metadata.name is missing":                            "{apiVersion: v1, kind: Service}",
		`8: the key "apiVersion" stands twice`:                            good + good,
		"1: broken YAML or JSON: control characters":                      "a\x00:\x00",
		"9: the document has more than 500000 values":                     good + "---\nkind: ConfigMap\ndata: [" + strings.Repeat("a,", 500_000) + "]",
		"1: Service a: the limit is 100000 values":                        "{apiVersion: v1, kind: Service, metadata: {name: a}, x: [" + strings.Repeat("a,", 100_000) + "]}",
		"1: YAML aliases expand to more than 1 MiB":                       bomb,
		"1: YAML aliases expand to more than 1 MiB, or contain":           "a: &a [*a]",
		"1: the input is larger than 32 MiB":                              strings.Repeat("#", 32<<20+1),
	} {
		code, report := checkText(t, text)
		assert.Equal(t, exitStrict, code, want)
		require.Len(t, report.Findings, 1, want)
		assert.Contains(t, fmt.Sprint(report.Findings[0].Line, ": ", report.Findings[0].Message), want)
	}
	code, report := checkText(t, good)
	assert.Equal(t, exitDone, code, "without Services, only the annotations are checked")
	assert.False(t, report.Routes[0].Resolved)
}

func TestCheckFailsOnWhatItCannotRead(t *testing.T) {
	for _, path := range []string{t.TempDir(), filepath.Join(t.TempDir(), "none.yaml")} {
		code, _, stderr := invoke(t, nil, "", "check", "-f", path)
		assert.Equal(t, exitFailed, code)
		assert.Contains(t, stderr, path)
	}
	code, _, stderr := invoke(t, nil, "", "check", "-f", "-")
	assert.Equal(t, exitFailed, code)
	assert.Contains(t, stderr, "standard input is empty")
}

func TestFlavorRefusesWhatTheClassicPoliciesWould(t *testing.T) {
	const pinned = `{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web, annotations: {myorg.io/backend-match-pin-default: web}},
  spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}}
---
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}`
	for _, command := range []string{"check -f -", "explain ingress/web --strict -f -"} {
		code, stdout, _ := invoke(t, nil, pinned, strings.Fields(command)...)
		assert.Equal(t, exitDone, code, stdout)
		code, stdout, _ = invoke(t, nil, pinned, strings.Fields(command+" --flavor classic")...)
		assert.Equal(t, exitStrict, code)
		assert.Contains(t, stdout, "the classic policies do not have this annotation")
	}
}
