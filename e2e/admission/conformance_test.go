//go:build e2e

package admission

import (
	"fmt"
	"maps"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	"github.com/myorg/ingress-reconciler/policy"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// variants are the sets of policies that have to agree with package selector.
func variants() map[string]policy.Options {
	all := map[string]policy.Options{}
	for _, flavor := range suite.Flavors() {
		if all[string(flavor)] = stack.Policies(flavor); flavor == route.CEL {
			all["features"] = stack.AllPolicies()
		}
	}
	return all
}

func TestConformance(t *testing.T) {
	cases := conformance.Table()
	suite.Stage(t, cases)
	for name, options := range variants() {
		t.Run(name, func(t *testing.T) {
			suite.UsePolicies(t, options)
			for _, c := range cases {
				// Bridges change no result but the refusal for their being off.
				if c.Features && !options.Bridges || options.Bridges && c.Refusal == "needs bridges" {
					continue
				}
				t.Run(c.Name, func(t *testing.T) {
					requests := suite.Cluster().Requests()
					got := suite.Admit(t, c)
					if c.Classic = options.Flavor == route.Classic; c.Classic && c.OnlyCEL {
						assert.NoError(t, agree(options.Flavor, c.Predict(), got))
						return
					}
					refusal := c.Refusal
					if options.Flavor == route.Classic && c.ClassicRefusal != "" {
						refusal = c.ClassicRefusal
					}
					assert.Equal(t, c.Want, conformance.Backends(got.Route), got.Refusal)
					assert.Contains(t, got.Refusal, refusal)
					want := c.Predict()
					assert.NoError(t, agree(options.Flavor, want, got))
					if want.InvalidKey != "" {
						assert.Empty(t, suite.Lookups(t, requests), "an invalid annotation must cause no lookup")
					}
					if strings.Contains(c.Refusal, "no consent") {
						assert.NotContains(t, strings.Join(suite.Lookups(t, requests), " "), c.OtherNamespace())
					}
				})
			}
		})
	}
}

func TestDifferential(t *testing.T) {
	for name, options := range variants() {
		t.Run(name, func(t *testing.T) {
			cases := conformance.Random(*suite.Seed, *suite.RandomCases, options.Bridges)
			for i := range cases {
				cases[i].Namespace += "-" + name
				cases[i].Classic = options.Flavor == route.Classic
			}
			suite.Stage(t, cases)
			suite.UsePolicies(t, options)
			var agreed, disagreed atomic.Int64
			require.NoError(t, suite.InParallel(len(cases), func(i int) error {
				if err := agree(options.Flavor, cases[i].Predict(), suite.Admit(t, cases[i])); err == nil {
					agreed.Add(1)
				} else if disagreed.Add(1) <= 5 {
					text, _ := yaml.Marshal(cases[i])
					t.Errorf("%v\n%s", err, text)
				}
				return nil
			}))
			t.Logf("seed %d: %d cases agree, %d disagree", *suite.Seed, agreed.Load(), disagreed.Load())
		})
	}
}

// agree compares the whole spec, so it also shows that nothing else changed. It
// holds the cel policies to package selector's very words. The classic ones have
// words of their own for an invalid value, and must name its key.
func agree(flavor route.Flavor, want, got conformance.Result) error {
	refusal := want.Refusal
	if flavor == route.Classic && want.InvalidKey != "" {
		refusal = want.InvalidKey + ": "
	}
	switch {
	case conformance.Spec(want.Route) != conformance.Spec(got.Route), !strings.Contains(got.Refusal, refusal):
	case got.Route != nil && !maps.Equal(want.Route.GetAnnotations(), got.Route.GetAnnotations()):
	case want.IsStamp:
		return nil
	case got.Route != nil && ((want.Warning == "") != (got.Warning == "") || !strings.Contains(got.Warning, want.Warning)):
	default:
		return nil
	}
	show := func(r conformance.Result) string {
		if r.Route == nil {
			return r.Refusal
		}
		return fmt.Sprintf("%s %s %q", r.Warning, conformance.Spec(r.Route), r.Route.GetAnnotations())
	}
	return fmt.Errorf("selector: %s\n%s: %s", show(want), flavor, show(got))
}
