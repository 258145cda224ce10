// Command generate writes the manifests that derive from policy/source and
// manifests/monitoring. It runs at the top of the checkout.
package main

import (
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path"
	"strings"

	"github.com/myorg/ingress-reconciler/policy"
	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// files holds the text of each derived file by its path.
type files map[string]string

func notice(source string) string {
	return "Generated from " + source + " by `make generate`. DO NOT EDIT."
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

// run writes no file unless all of them could be generated.
func run() error {
	derived, err := generate(os.DirFS("."))
	if err != nil {
		return err
	}
	for name, text := range derived {
		if err := os.MkdirAll(path.Dir(name), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func generate(checkout fs.FS) (files, error) {
	f := files{}
	f.gatewayComponent()
	return f, errors.Join(f.policies(), f.chartPolicies(checkout), f.monitoring(checkout))
}

// policies puts each document into the first folder whose options bring it.
// RBAC has a file of its own, because the Kyverno CLI takes only files that hold
// nothing but policies.
func (f files) policies() error {
	plain := config.Default()
	classic := plain
	classic.Flavor = route.Classic
	bridged := plain
	bridged.Bridges = true
	httpRoutes := plain
	httpRoutes.GatewayRoutes = []route.Kind{route.HTTPRoute}
	allKinds := plain
	allKinds.GatewayRoutes = route.AllKinds()
	seen := map[string]bool{}
	for _, folder := range []struct {
		name    string
		options policy.Options
	}{
		{"policy", policy.Options{Settings: plain}},
		{"policy/classic", policy.Options{Settings: classic}},
		{"manifests/components/bridges/policy", policy.Options{Settings: bridged}},
		{"manifests/components/httproutes/policy", policy.Options{Settings: httpRoutes}},
		{"policy/guard", policy.Options{Settings: allKinds, PlaceholderGuard: true}},
	} {
		text, err := policy.Render(folder.options)
		if err != nil {
			return err
		}
		for _, document := range strings.Split("\n"+strings.TrimSuffix(string(text), "\n"), "\n---\n")[1:] {
			name := path.Join(folder.name, "policies.yaml")
			if strings.Contains(document, "\nkind: ClusterRole\n") {
				name = path.Join(folder.name, "rbac.yaml")
			}
			// The guard is rendered for every kind, and its folder takes none of the other documents.
			isGuard := strings.Contains(document, "\nkind: ValidatingAdmissionPolicy")
			belongs := isGuard || !folder.options.PlaceholderGuard
			if seen[document] || !belongs {
				continue
			}
			seen[document] = true
			if f[name] == "" {
				f[name] = "# " + notice("policy/source") + "\n"
			}
			f[name] += "---\n" + document + "\n"
		}
	}
	f.followConfigMap()
	return nil
}

// followConfigMap gives the policies of the components the variable that manifests/base declares for the prefix.
func (f files) followConfigMap() {
	for _, name := range []string{"policies.yaml", "rbac.yaml"} {
		f["manifests/components/classic/policy/"+name] = f["policy/classic/"+name]
	}
	for _, component := range []string{"bridges", "classic", "httproutes"} {
		name := path.Join("manifests/components", component, "policy/policies.yaml")
		f[name] = strings.ReplaceAll(f[name], route.DefaultPrefix, "$(INGRESS_RECONCILER_ANNOTATION_PREFIX)")
	}
}

func gatewayResources() (resources []string) {
	for _, kind := range route.AllKinds()[1:] {
		resources = append(resources, kind.Resource().Resource)
	}
	return resources
}

// gatewayComponent widens the httproutes component to every Gateway kind.
func (f files) gatewayComponent() {
	list := strings.Join(gatewayResources(), ",")
	f["manifests/components/gateway-routes/kustomization.yaml"] = fmt.Sprintf(`# %[1]s
# Covers every kind of Gateway route. It includes httproutes, so list only one of
# the two. For fewer kinds, copy it and shorten the lists.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - ../httproutes
configMapGenerator:
  - name: ingress-reconciler
    namespace: ingress-reconciler
    behavior: merge
    literals:
      - INGRESS_RECONCILER_GATEWAY_ROUTES=%[2]s
patches:
  - target: {group: policies.kyverno.io, name: %[3]s-.*}
    patch: |-
      - {op: replace, path: /spec/matchConstraints/resourceRules/0/resources, value: [%[2]s]}
  - target: {kind: ClusterRole, name: "(ingress-reconciler-httproutes|%[3]s-cel-kyverno-reports)"}
    patch: |-
      - {op: replace, path: /rules/0/resources, value: [%[2]s]}
`, notice("selector/kinds.go"), list, policy.Name(route.HTTPRoute))
}

// chartPolicies gives the templates Helm's delimiters, and quotes Kyverno's.
func (f files) chartPolicies(checkout fs.FS) error {
	toHelm := strings.NewReplacer("{{", `{{ "{{" }}`, "<<", "{{", ">>", "}}")
	text := fmt.Sprintf("{{- /* %s */ -}}\n", notice("policy/source"))
	for _, flavor := range []route.Flavor{route.CEL, route.Classic} {
		text += fmt.Sprintf("{{- define \"policy.revision.%s\" }}%s{{ end }}\n", flavor, policy.Revision(flavor))
	}
	text += fmt.Sprintf("{{- define \"policy.gatewayResources\" }}%s{{ end }}\n", strings.Join(gatewayResources(), ","))
	names, err := fs.Glob(checkout, "policy/source/*.tmpl")
	for _, name := range names {
		source, readErr := fs.ReadFile(checkout, name)
		text += toHelm.Replace(string(source))
		err = errors.Join(err, readErr)
	}
	f["manifests/chart/templates/_policies.tpl"] = text
	return err
}

// monitoring copies the alerts and the dashboard, because neither Helm nor Kustomize
// reads outside its own folder.
func (f files) monitoring(checkout fs.FS) error {
	alerts, alertsErr := fs.ReadFile(checkout, "manifests/monitoring/alerts.yaml")
	dashboard, err := fs.ReadFile(checkout, "manifests/monitoring/dashboard.json")
	header := "# " + notice("manifests/monitoring") + "\n"
	rule := header + `apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: ingress-reconciler
  namespace: ingress-reconciler
spec:
`
	for line := range strings.Lines(string(alerts)) {
		rule += "  " + line
	}
	f["manifests/components/monitoring/prometheusrule.yaml"] = rule
	f["manifests/components/monitoring/ingress-reconciler.json"] = string(dashboard)
	f["manifests/chart/files/alerts.yaml"] = header + string(alerts)
	f["manifests/chart/files/dashboard.json"] = string(dashboard)
	return errors.Join(alertsErr, err)
}
