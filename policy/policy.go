// Package policy renders the Kyverno policies that resolve backends at
// admission. The templates in source/ are their only source: `make generate`
// writes the YAML in this folder, and the chart's templates, from them.
package policy

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"text/template"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// Options choose what Render prints.
type Options struct {
	config.Settings
	// PlaceholderGuard adds a native policy that keeps "placeholder" from
	// replacing a resolved name while Kyverno restarts or is gone.
	PlaceholderGuard bool
	// GeneratedRoutes has the cel policies resolve what Kyverno's own generate rules
	// write. It is an option because Kyverno 1.18 refuses the field that it sets.
	GeneratedRoutes bool
}

// target is the data that the templates get for one set of policies. The chart
// builds the same in templates/policies.yaml.
type target struct {
	Options
	Name, Revision string
	// Resources are the routes that the policies match, and Gateway whether those
	// are of the Gateway API.
	Resources []string
	Gateway   bool
	// Variant is ingress, bridges or gateway.
	Variant string
}

func (o Options) targets(revision string) []target {
	ingress := target{
		Options:   o,
		Name:      Name(route.Ingress),
		Revision:  revision,
		Resources: []string{route.Ingress.Resource().Resource},
		Variant:   "ingress",
	}
	if o.Bridges {
		ingress.Variant = "bridges"
	}
	gateway := target{
		Options:  o,
		Name:     Name(route.HTTPRoute),
		Revision: revision,
		Gateway:  true,
		Variant:  "gateway",
	}
	gateway.Bridges = false
	for _, kind := range o.GatewayKinds() {
		gateway.Resources = append(gateway.Resources, kind.Resource().Resource)
	}
	if len(gateway.Resources) == 0 {
		return []target{ingress}
	}
	return []target{ingress, gateway}
}

// Name returns what the names of a kind's policies begin with. The Gateway kinds
// share those that were first made for HTTPRoute, so that an upgrade replaces them
// in place.
func Name(kind route.Kind) string {
	if kind == route.Ingress {
		return "ingress-reconciler"
	}
	return "ingress-reconciler-httproute"
}

// GuardName returns the name of the guard for a kind, and of its binding.
func GuardName(kind route.Kind) string { return Name(kind) + "-placeholder-guard" }

//go:embed source/*.tmpl
var source embed.FS

// Render returns the policies and the RBAC that Kyverno needs for them, as
// YAML documents.
func Render(options Options) ([]byte, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	return render(options, Revision(options.Flavor))
}

// parse offers only functions that Helm has too.
var parse = sync.OnceValues(func() (*template.Template, error) {
	templates := template.New("").Delims("<<", ">>")
	return templates.Funcs(template.FuncMap{
		"list":      func(items ...string) []string { return items },
		"join":      func(separator string, items []string) string { return strings.Join(items, separator) },
		"splitList": func(separator, text string) []string { return strings.Split(text, separator) },
		"replace":   func(old, next, text string) string { return strings.ReplaceAll(text, old, next) },
		"until":     func(n int) int { return n },
		"add":       func(a, b int) int { return a + b },
		"sub":       func(a, b int) int { return a - b },
		"atoi":      strconv.Atoi,
		// A template takes data of any type.
		"include": func(name string, data any) (string, error) {
			var text strings.Builder
			err := templates.ExecuteTemplate(&text, name, data)
			return text.String(), err
		},
	}).ParseFS(source, "source/*.tmpl")
})

func render(options Options, revision string) ([]byte, error) {
	templates, err := parse()
	if err != nil {
		return nil, fmt.Errorf("parse the policy templates: %w", err)
	}
	var out bytes.Buffer
	for _, t := range options.targets(revision) {
		parts := []string{"rbac", string(options.Flavor)}
		if options.PlaceholderGuard {
			parts = append(parts, "guard")
		}
		for _, part := range parts {
			if err := templates.ExecuteTemplate(&out, "policy."+part, t); err != nil {
				return nil, fmt.Errorf("render the policies: %w", err)
			}
		}
	}
	return append(bytes.TrimLeft(out.Bytes(), "\n"), '\n'), nil
}

// validate is what makes it safe to paste the options into YAML, CEL and JMESPath.
func (o Options) validate() error {
	if o.Flavor != route.CEL && o.Flavor != route.Classic {
		return fmt.Errorf("flavor %q is neither %s nor %s", o.Flavor, route.CEL, route.Classic)
	}
	if err := o.CheckFlavor(); err != nil {
		return err
	}
	if len(validation.IsDNS1123Subdomain(o.Prefix)) > 0 {
		return fmt.Errorf("annotation prefix %q is not a lower-case domain name such as example.com", o.Prefix)
	}
	for _, namespace := range slices.Concat(o.Namespaces, o.Excluded) {
		if len(validation.IsDNS1123Label(namespace)) > 0 {
			return fmt.Errorf("%q is not a namespace name", namespace)
		}
	}
	return nil
}

var yamlComment = regexp.MustCompile(`(?m)^ *#.*\n`)

// Revision identifies what the flavour renders in this build, comments aside.
// Rendered policies carry it, whatever their options.
func Revision(flavor route.Flavor) string {
	plain := Options{Settings: config.Default()}
	plain.Flavor = flavor
	full := plain
	full.Namespaces = []string{"a"}
	full.Excluded = []string{"b"}
	if flavor == route.CEL {
		full.Bridges = true
		full.GatewayRoutes = []route.Kind{route.HTTPRoute}
	}
	hash := sha256.New()
	for _, options := range []Options{plain, full} {
		// A broken template fails with any options, so Render reports the error.
		text, _ := render(options, "")
		hash.Write(yamlComment.ReplaceAll(text, nil))
	}
	return hex.EncodeToString(hash.Sum(nil))[:12]
}
