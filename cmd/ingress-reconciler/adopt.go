package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/myorg/ingress-reconciler/reconcile"
	"github.com/myorg/ingress-reconciler/selector"
)

type adoptFlags struct {
	routeFlags
	reverse bool
}

// adoption is what becomes of one route of a fleet.
type adoption struct {
	Kind      selector.Kind `json:"kind"`
	Namespace string        `json:"namespace"`
	Name      string        `json:"name"`
	selector.Adoption
	// Manifest is nil for a route that stays as it is.
	Manifest *routeManifest `json:"manifest,omitempty"`
}

// routeManifest is a route without what the cluster has added to it.
type routeManifest struct {
	metav1.TypeMeta
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     json.RawMessage   `json:"spec"`
}

func adoptCommand() command {
	a := &adoptFlags{}
	return command{
		name:    "adopt",
		usage:   "[NAME...] [flags]",
		summary: "Print routes with annotations that select the Services they name today.",
		examples: `
  # Manifests for Git or an apply. Exit code 3 means that one was left out.
  ingress-reconciler adopt -A > adopted.yaml
  kubectl apply -f adopted.yaml

  # For one route, only the annotations, which are also a patch.
  ingress-reconciler adopt team-a/web

  # Before an uninstall: the real names, and no annotations.
  ingress-reconciler adopt -A --reverse`,
		groups: a.groups(true, func(f *pflag.FlagSet) {
			f.BoolVar(&a.reverse, "reverse", false, "print annotated routes with their real names, and without the annotations")
			a.output.flag(f, string(yamlFormat))
		}),
		maxOperands: math.MaxInt,
		run:         a.run,
	}
}

func (a *adoptFlags) run(ctx context.Context, c console, operands []string) (int, error) {
	routes, code, err := a.open(ctx, c, operands)
	if err != nil {
		return code, err
	}
	found, err := routes.list(ctx, c, func(route *selector.Route, object metav1.Object) bool {
		// cert-manager's solver has an Ingress of its own for a minute.
		return route.Annotated() == a.reverse && len(route.Slots) > 0 && object.GetDeletionTimestamp() == nil
	})
	if err != nil {
		return exitFailed, err
	}
	if len(operands) == 1 && !a.reverse && a.output != yamlFormat {
		return a.printPatch(c, found.routes[0])
	}
	all, incomplete := []adoption{}, len(found.missing)+len(found.unknown) > 0
	for _, route := range found.routes {
		one, err := a.convert(route, routes.leavesOut(route.Route.Namespace))
		if err != nil {
			one.Problems = append(one.Problems, err.Error())
		}
		all, incomplete = append(all, one), incomplete || len(one.Problems) > 0
	}
	if len(all) == 0 {
		c.note("There is no route to convert in this scope.")
	}
	return emit(c.out, a.output, strictIf(incomplete), map[string][]adoption{"routes": all}, func(s *screen) { renderManifests(s, all) })
}

func (a *adoptFlags) adopt(found reconcile.Inspection) (selector.Adoption, error) {
	switch {
	case found.Unknown != nil:
		return selector.Adoption{}, found.Unknown
	case found.Result.OtherPrefix:
		return selector.Adoption{}, errors.New(found.Result.Reason)
	}
	adopted, err := a.options.Adopt(found.Route, found.Catalog)
	if reconcile.KyvernoSkips(found.Route.Namespace) {
		adopted.Problems = append(adopted.Problems, "Kyverno skips namespace "+found.Route.Namespace+" by default")
	}
	return adopted, err
}

func (a *adoptFlags) printPatch(c console, found reconcile.Inspection) (int, error) {
	adopted, err := a.adopt(found)
	if err != nil {
		return exitFailed, fmt.Errorf("adopt %s/%s: %w", found.Route.Namespace, found.Route.Name, err)
	}
	return emit(c.out, a.output, strictIf(len(adopted.Problems) > 0), adopted, func(s *screen) {
		for _, problem := range adopted.Problems {
			fmt.Fprintln(s, "# Not adopted:", printable(problem))
		}
		if len(adopted.Annotations) > 0 {
			fmt.Fprintln(s, "# Checked against today's Services: these change no backend.\nmetadata:\n  annotations:")
		}
		for _, key := range slices.Sorted(maps.Keys(adopted.Annotations)) {
			if value := adopted.Annotations[key]; strings.HasSuffix(value, "\n") {
				fmt.Fprintf(s, "    %s: |\n      %s\n", key, strings.ReplaceAll(strings.TrimSpace(value), "\n", "\n      "))
			} else {
				fmt.Fprintf(s, "    %s: %q\n", key, value)
			}
		}
	})
}

// convert returns the route without a manifest if there is an error.
func (a *adoptFlags) convert(found reconcile.Inspection, leftOut bool) (one adoption, err error) {
	route, object := found.Route, found.Object
	one = adoption{Kind: route.Kind, Namespace: route.Namespace, Name: route.Name, Adoption: selector.Adoption{Annotations: map[string]string{}, Problems: []string{}}}
	var removed []string
	switch owner := metav1.GetControllerOf(object); {
	case a.reverse && found.Unknown != nil:
		return one, found.Unknown
	case a.reverse:
		removed, err = a.options.Release(route, found.Catalog)
	case leftOut:
		return one, errors.New(leftOutReason)
	case owner != nil:
		return one, fmt.Errorf("it belongs to %s %s, which would undo a change", owner.Kind, owner.Name)
	case reconcile.KyvernoSkips(route.Namespace):
		return one, errors.New("it is in a namespace that Kyverno skips by default")
	default:
		var adopted selector.Adoption
		if adopted, err = a.adopt(found); err == nil {
			one.Adoption = adopted
		}
	}
	if err != nil || len(one.Annotations)+len(removed) == 0 {
		return one, err
	}
	manifest := &routeManifest{}
	text, err := json.Marshal(object)
	if err = errors.Join(err, json.Unmarshal(text, manifest)); err != nil {
		return one, err
	}
	annotations := maps.Collect(maps.All(object.GetAnnotations()))
	maps.Copy(annotations, one.Annotations)
	maps.DeleteFunc(annotations, func(key, _ string) bool {
		return key == corev1.LastAppliedConfigAnnotation || slices.Contains(removed, key)
	})
	manifest.APIVersion, manifest.Kind = route.Kind.Resource().GroupVersion().String(), string(route.Kind)
	manifest.Metadata = metav1.ObjectMeta{Name: route.Name, Namespace: route.Namespace, Labels: object.GetLabels(), Annotations: annotations}
	one.Manifest = manifest
	return one, nil
}

func renderManifests(s *screen, all []adoption) {
	for _, one := range all {
		for _, problem := range one.Problems {
			fmt.Fprintln(s, printable(fmt.Sprintf("# Left as it is: %s %s/%s: %s", one.Kind, one.Namespace, one.Name, problem)))
		}
	}
	for _, one := range all {
		if one.Manifest != nil {
			text, _ := yaml.Marshal(one.Manifest) // It was made from JSON.
			fmt.Fprintf(s, "---\n%s", text)
		}
	}
}
