// Package policy renders the Kyverno policies that resolve backends at
// admission. The templates in source/ are their only source: `make generate`
// writes the YAML in this folder, and the chart's templates, from them.
package policy

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"text/template"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/myorg/ingress-reconciler/selector"
)

// Flavor is a family of Kyverno policy types.
type Flavor string

const (
	// CEL is MutatingPolicy and ValidatingPolicy, for Kyverno 1.17 and later.
	CEL Flavor = "cel"
	// Classic is ClusterPolicy, for Kyverno 1.13 and later.
	Classic Flavor = "classic"
)

// Options choose what Render prints.
type Options struct {
	selector.Resolver
	Flavor Flavor
	// Namespaces limits the policies to these namespaces, unless it is empty.
	Namespaces []string
	// Excluded namespaces are left alone.
	Excluded []string
	// PlaceholderGuard adds a native policy that keeps "placeholder" from
	// replacing a resolved name while Kyverno's webhooks are gone.
	PlaceholderGuard bool
	// HTTPRoutes adds policies for that kind.
	HTTPRoutes bool
	// Cached are the namespaces whose Services Kyverno keeps in memory for stamps.
	Cached []string
}

// target is the data that the templates get.
type target struct {
	Options
	Kind     selector.Kind
	Name     string
	Revision string
	// Gateway is whether Kind is HTTPRoute.
	Gateway bool
	// Source ends the names of the variables that derive from a list of Services.
	Source string
}

// FromCache returns the target for the variables that derive from the cache.
func (t target) FromCache() target {
	t.Source = "Cached"
	return t
}

// Name returns what the names of a kind's policies begin with.
func Name(kind selector.Kind) string {
	if kind == selector.HTTPRoute {
		return "ingress-reconciler-httproute"
	}
	return "ingress-reconciler"
}

//go:embed source/*.tmpl
var source embed.FS

// Render returns the policies and the RBAC that Kyverno needs for them, as
// YAML documents.
func Render(options Options) ([]byte, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	templates, err := template.New("").Delims("<<", ">>").Funcs(template.FuncMap{
		"list":  func(items ...string) []string { return items },
		"until": func(n int) int { return n },
		"add":   func(a, b int) int { return a + b },
		"sub":   func(a, b int) int { return a - b },
		"join":  func(separator string, items []string) string { return strings.Join(items, separator) },
	}).ParseFS(source, "source/*.tmpl")
	if err != nil {
		return nil, fmt.Errorf("parse the policy templates: %w", err)
	}
	var out bytes.Buffer
	render := func(part string, kind selector.Kind) {
		t := target{Options: options, Kind: kind, Name: Name(kind), Revision: Revision(), Gateway: kind == selector.HTTPRoute}
		t.Bridges = t.Bridges && !t.Gateway
		err = errors.Join(err, templates.ExecuteTemplate(&out, "policy."+part, t))
	}
	if len(options.Cached) > 0 {
		options.Cached = slices.Compact(slices.Sorted(slices.Values(options.Cached)))
		render("cache", selector.Ingress)
	}
	for _, kind := range selector.Kinds(options.HTTPRoutes) {
		render("rbac", kind)
		render(string(options.Flavor), kind)
		if options.PlaceholderGuard {
			render("guard", kind)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("render the policies: %w", err)
	}
	return append(bytes.TrimLeft(out.Bytes(), "\n"), '\n'), nil
}

// validate is what makes it safe to paste the options into YAML, CEL and JMESPath.
func (o Options) validate() error {
	if o.Flavor != CEL && o.Flavor != Classic {
		return fmt.Errorf("flavor %q is neither %s nor %s", o.Flavor, CEL, Classic)
	}
	if o.Flavor == Classic && (o.Bridges || o.HTTPRoutes || len(o.Cached) > 0) {
		return fmt.Errorf("bridges, HTTPRoutes and cached lookups need the %s flavor", CEL)
	}
	if len(validation.IsDNS1123Subdomain(o.Prefix)) > 0 {
		return fmt.Errorf("annotation prefix %q is not a lower-case domain name such as example.com", o.Prefix)
	}
	for _, namespace := range slices.Concat(o.Namespaces, o.Excluded, o.Cached) {
		if len(validation.IsDNS1123Label(namespace)) > 0 {
			return fmt.Errorf("%q is not a namespace name", namespace)
		}
	}
	return nil
}

// Revision identifies the policy sources in this build. Rendered policies carry
// it, whatever their options.
func Revision() string {
	hash := sha256.New()
	// Neither call can fail on an embedded file system and a constant pattern.
	names, _ := fs.Glob(source, "source/*.tmpl")
	for _, name := range names {
		text, _ := source.ReadFile(name)
		hash.Write(text)
	}
	return hex.EncodeToString(hash.Sum(nil))[:12]
}
