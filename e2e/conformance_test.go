//go:build e2e

package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/policy"
	"github.com/myorg/ingress-reconciler/selector"
)

var (
	seed        = flag.Uint64("seed", 1, "seed of the differential test")
	randomCases = flag.Int("cases", 500, "random cases for each set of policies in the differential test")
)

func flavors() []selector.Flavor {
	if *kyvernoVersion == "1.13" {
		return []selector.Flavor{selector.Classic}
	}
	return []selector.Flavor{selector.CEL, selector.Classic}
}

// variants are the sets of policies that have to agree with package selector.
func variants() map[string]policy.Options {
	all := map[string]policy.Options{}
	for _, flavor := range flavors() {
		if all[string(flavor)] = stack.Policies(flavor); flavor == selector.CEL {
			all["features"] = stack.AllPolicies()
		}
	}
	return all
}

func TestConformance(t *testing.T) {
	cases := conformance.Table()
	stage(t, cases)
	for name, options := range variants() {
		t.Run(name, func(t *testing.T) {
			usePolicies(t, options)
			for _, c := range cases {
				// Bridges change no result but the refusal for their being off.
				if c.Features && !options.Bridges || options.Bridges && c.Refusal == "needs bridges" {
					continue
				}
				t.Run(c.Name, func(t *testing.T) {
					requests := cluster.Requests()
					got := admit(t, c)
					if c.Classic = options.Flavor == selector.Classic; c.Classic && c.OnlyCEL {
						assert.NoError(t, agree(options.Flavor, c.Predict(), got))
						return
					}
					refusal := c.Refusal
					if options.Flavor == selector.Classic && c.ClassicRefusal != "" {
						refusal = c.ClassicRefusal
					}
					assert.Equal(t, c.Want, conformance.Backends(got.Route), got.Refusal)
					assert.Contains(t, got.Refusal, refusal)
					want := c.Predict()
					assert.NoError(t, agree(options.Flavor, want, got))
					if want.InvalidKey != "" {
						assert.Empty(t, lookups(t, requests), "an invalid annotation must cause no lookup")
					}
					if strings.Contains(c.Refusal, "no consent") {
						assert.NotContains(t, strings.Join(lookups(t, requests), " "), c.OtherNamespace())
					}
				})
			}
		})
	}
}

func TestDifferential(t *testing.T) {
	for name, options := range variants() {
		t.Run(name, func(t *testing.T) {
			cases := conformance.Random(*seed, *randomCases, options.Bridges)
			for i := range cases {
				cases[i].Namespace += "-" + name
				cases[i].Classic = options.Flavor == selector.Classic
			}
			stage(t, cases)
			usePolicies(t, options)
			var agreed, disagreed atomic.Int64
			require.NoError(t, inParallel(len(cases), func(i int) error {
				if err := agree(options.Flavor, cases[i].Predict(), admit(t, cases[i])); err == nil {
					agreed.Add(1)
				} else if disagreed.Add(1) <= 5 {
					text, _ := yaml.Marshal(cases[i])
					t.Errorf("%v\n%s", err, text)
				}
				return nil
			}))
			t.Logf("seed %d: %d cases agree, %d disagree", *seed, agreed.Load(), disagreed.Load())
		})
	}
}

// agree compares the whole spec, so it also shows that nothing else changed. It
// holds the cel policies to package selector's very words. The classic ones have
// words of their own for an invalid value, and must name its key.
func agree(flavor selector.Flavor, want, got conformance.Result) error {
	refusal := want.Refusal
	if flavor == selector.Classic && want.InvalidKey != "" {
		refusal = want.InvalidKey + ": "
	}
	switch {
	case conformance.Spec(want.Route) != conformance.Spec(got.Route), !strings.Contains(got.Refusal, refusal):
	case got.Route != nil && !maps.Equal(want.Route.GetAnnotations(), got.Route.GetAnnotations()):
	case got.Route != nil && ((want.Warning == "") != (got.Warning == "") || !strings.Contains(got.Warning, want.Warning)):
	default:
		return nil
	}
	show := func(r conformance.Result) string { return r.Refusal + r.Warning + " " + conformance.Spec(r.Route) }
	return fmt.Errorf("selector: %s\n%s: %s", show(want), flavor, show(got))
}

// admit sends the case's request as a dry run.
func admit(t *testing.T, c conformance.Case) conformance.Result {
	method := http.MethodPost
	if c.Stored != nil {
		method = http.MethodPut
	}
	reply, warning, err := cluster.Send(t.Context(), method, c.Object(c.Request), true)
	if err != nil {
		return conformance.Result{Refusal: unfold(err.Error())}
	}
	return conformance.Result{Route: reply, Warning: warning}
}

// unfold undoes the YAML folding and quoting that Kyverno gives a ClusterPolicy's message.
func unfold(message string) string {
	if !strings.Contains(message, "\n") {
		return message
	}
	return strings.ReplaceAll(strings.Join(strings.Fields(message), " "), "''", "'")
}

// stage stores what the cases start from, with no policy in the way.
func stage(t *testing.T, cases []conformance.Case) {
	ctx := t.Context()
	usePolicies(t)
	var worlds []conformance.Case
	for i, c := range cases {
		if i == 0 || c.Namespace != cases[i-1].Namespace {
			worlds = append(worlds, c)
			for _, namespace := range c.Namespaces() {
				_, err := cluster.Client.CoreV1().Namespaces().Create(ctx, namespace, metav1.CreateOptions{})
				require.NoError(t, err)
			}
			useNamespace(t, c.Namespace)
		}
		if c.Request.Rules != nil {
			require.NoError(t, cluster.InstallGatewayAPI(ctx))
		}
	}
	// Creation times cannot be set, so each generation of Services starts in a
	// second of its own.
	for born := range 3 {
		start := serverTime(ctx, t)
		require.NoError(t, stack.Await(ctx, func(ctx context.Context) error {
			if !serverTime(ctx, t).After(start.Time) {
				return errors.New("still the same second")
			}
			return nil
		}))
		require.NoError(t, inParallel(len(worlds), func(i int) error {
			return stack.Await(ctx, func(ctx context.Context) error { return createGeneration(ctx, worlds[i], born) })
		}))
	}
	require.NoError(t, inParallel(len(cases), func(i int) error {
		c := cases[i]
		for _, service := range c.Services {
			for _, slice := range c.Slices(service) {
				if i > 0 && c.Namespace == cases[i-1].Namespace {
					break
				}
				if err := cluster.SetEndpoints(ctx, slice.Namespace, slice); err != nil {
					return err
				}
			}
		}
		if c.Stored == nil {
			return nil
		}
		_, _, err := cluster.Send(ctx, http.MethodPost, c.Object(*c.Stored), false)
		return err
	}))
}

func serverTime(ctx context.Context, t *testing.T) metav1.Time {
	service, err := cluster.Client.CoreV1().Services("default").Create(ctx, stack.Service("clock", ""), dryCreate)
	require.NoError(t, err)
	return service.CreationTimestamp
}

// createGeneration notes the real creation times in the case. The table has ties
// among a few Services, so it leaves nothing behind unless that few share a second.
func createGeneration(ctx context.Context, c conformance.Case, born int) error {
	services := cluster.Client.CoreV1().Services
	var made []*corev1.Service
	for i, service := range c.Services {
		if service.Born != born {
			continue
		}
		object := c.Service(service)
		object.Finalizers = nil
		created, err := services(object.Namespace).Create(ctx, object, metav1.CreateOptions{})
		if err != nil {
			return err
		}
		c.Services[i].Created = created.CreationTimestamp.Unix()
		made = append(made, c.Service(c.Services[i]))
	}
	var errs []error
	straddled := len(made) > 1 && len(made) <= 4 && !made[0].CreationTimestamp.Equal(&made[len(made)-1].CreationTimestamp)
	if straddled {
		errs = append(errs, errors.New("a generation straddled two seconds"))
	}
	for _, service := range made {
		if service.DeletionTimestamp != nil && !straddled {
			errs = append(errs, patchService(ctx, service.Namespace, service.Name, `{"metadata":{"finalizers":["example.com/hold"]}}`))
		}
		if service.DeletionTimestamp != nil || straddled {
			errs = append(errs, services(service.Namespace).Delete(ctx, service.Name, metav1.DeleteOptions{}))
		}
	}
	return errors.Join(errs...)
}

func inParallel(count int, do func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(4)
	for i := range count {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}
