package check

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/selector/route"
)

func TestAnnotationsAreJudgedWhereverTheyStand(t *testing.T) {
	const release = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: shop}\nspec:\n  values:\n"
	const typo = `myorg.io/backend-match-labels: "app: web" is not a label selector`
	for name, c := range map[string]struct {
		text   string
		flavor route.Flavor
		want   string
	}{
		"a HelmRelease": {text: release + "    ingress:\n      annotations:\n        a: b\n        myorg.io/backend-match-labels: 'app: web'",
			want: "9 error HelmRelease shop: " + typo},
		"a string in an Application": {text: "kind: Application\nmetadata: {name: shop}\nspec:\n  values: |\n    ingress:\n      annotations:\n" +
			"        myorg.io/backend-match-labels: 'app: web'\n", want: "7 error Application shop: " + typo},
		"a values file":          {text: "extraAnnotations: {myorg.io/backend-match-labels: 'app: web'}", want: "1 error values: " + typo},
		"a merge":                {text: "base: &base {myorg.io/backend-match-labels: 'app: web'}\nannotations: {<<: *base}", want: "1 error values: " + typo},
		"a map":                  {text: "annotations: {myorg.io/backend-match-labels: {app: web}}", want: "a map or a list"},
		"a misspelt key":         {text: "annotations: {myorg.io/backend-mach-labels: app=web}", want: "1 warning values: myorg.io/backend-mach-labels looks like"},
		"weights for an Ingress": {text: "ingress: {main: {annotations: {myorg.io/backend-strategy: weighted}}}", want: "needs weights"},
		"a pin under classic":    {text: "annotations: {myorg.io/backend-match-pin: web}", flavor: route.Classic, want: "classic policies do not have"},

		"weights for a route": {text: "route: {main: {annotations: {myorg.io/backend-strategy: weighted}}}"},
		"a good selector":     {text: release + "    annotations: {myorg.io/backend-match-labels-path-3: app=web}"},
		"a template":          {text: "annotations: {myorg.io/backend-match-labels: 'app={{ .Release.Name }}'}"},
		"a variable":          {text: "annotations:\n  myorg.io/backend-match-labels: app=${APP}"},
		"null":                {text: "annotations: {myorg.io/backend-match-labels: null}"},
		"a policy's pattern":  {text: "apiVersion: kyverno.io/v1\nkind: ClusterPolicy\nannotations: {myorg.io/backend-match-labels: '?*'}"},
	} {
		settings := config.Default()
		settings.Flavor = c.flavor
		findings := Manifests(read(t, c.text), settings).Findings
		if c.want == "" {
			assert.Empty(t, findings, name)
		} else if assert.Len(t, findings, 1, name) {
			assert.Contains(t, fmt.Sprint(findings[0].Line, " ", findings[0].Severity, " ", findings[0].Message), c.want, name)
		}
	}
}
