package cli

import (
	"cmp"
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

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/inspect"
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
		hasSelectors := route.Annotated() || len(selector.Prefixes(object.GetAnnotations())) > 0
		return (a.reverse && hasSelectors || !a.reverse && !route.Annotated()) && len(route.Slots) > 0 && object.GetDeletionTimestamp() == nil
	})
	if err != nil {
		return exitFailed, err
	}
	if len(operands) == 1 && !a.reverse && a.output != yamlFormat {
		return a.printPatch(c, routes, found.routes[0])
	}
	all, incomplete := []adoption{}, len(found.missing)+len(found.unknown) > 0
	for _, route := range found.routes {
		one, err := a.convert(routes, route)
		if err != nil {
			one.Problems = append(one.Problems, err.Error())
		}
		all, incomplete = append(all, one), incomplete || len(one.Problems) > 0
	}
	if len(all) == 0 {
		c.note("There is no route to convert in this scope.")
	}
	if a.reverse && len(all) > 0 {
		c.note("kubectl apply removes only the annotations that an apply made. Remove others where they came from, and pins with unpin.")
	}
	return emit(c.out, a.output, strictIf(incomplete), map[string][]adoption{"routes": all}, func(s *screen) { renderManifests(s, all) })
}

// unreadable says why nothing can be said of a route, or is nil.
func unreadable(found inspect.Inspection) error {
	if found.Result.OtherPrefix {
		return errors.New(found.Result.Reason)
	}
	return found.Unknown
}

// obstacle says why annotations on a route would not last or not work, or is empty.
func obstacle(in routes, found inspect.Inspection) string {
	switch owner, namespace := metav1.GetControllerOf(found.Object), found.Route.Namespace; {
	case in.leavesOut(namespace):
		return leftOutReason
	case config.KyvernoSkips(namespace):
		return "Kyverno skips namespace " + namespace + " by default"
	case owner != nil:
		return fmt.Sprintf("it belongs to %s %s, which would undo a change", owner.Kind, owner.Name)
	default:
		return ""
	}
}

// printPatch prints the annotations even with an obstacle, since they may be for the route's source.
func (a *adoptFlags) printPatch(c console, in routes, found inspect.Inspection) (int, error) {
	adopted, err := a.options.Adopt(found.Route, found.Catalog)
	if why := obstacle(in, found); why != "" {
		adopted.Problems = append(adopted.Problems, why)
	}
	err = cmp.Or(unreadable(found), err)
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
func (a *adoptFlags) convert(in routes, found inspect.Inspection) (one adoption, err error) {
	route, object := found.Route, found.Object
	one = adoption{Kind: route.Kind, Namespace: route.Namespace, Name: route.Name, Adoption: selector.Adoption{Annotations: map[string]string{}, Problems: []string{}}}
	var removed []string
	switch {
	case unreadable(found) != nil:
		return one, unreadable(found)
	case a.reverse:
		removed, err = a.options.Release(route, found.Catalog)
	case obstacle(in, found) != "":
		return one, errors.New(obstacle(in, found))
	default:
		var adopted selector.Adoption
		if adopted, err = a.options.Adopt(route, found.Catalog); err == nil {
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
			fmt.Fprintln(s, printable(fmt.Sprintf("# Not converted: %s %s/%s: %s", one.Kind, one.Namespace, one.Name, problem)))
		}
	}
	for _, one := range all {
		if one.Manifest != nil {
			text, _ := yaml.Marshal(one.Manifest) // It was made from JSON.
			fmt.Fprintf(s, "---\n%s", text)
		}
	}
}
