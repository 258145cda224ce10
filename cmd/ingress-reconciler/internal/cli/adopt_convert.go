package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/inspect"
	"github.com/myorg/ingress-reconciler/selector"
)

// converter turns stored routes into manifests with selectors or, in reverse, without. It makes no request.
type converter struct {
	resolver  selector.Resolver
	installed config.Settings
	reverse   bool
}

// conversion is what becomes of one route.
type conversion struct {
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

// appliesTo reports whether a route has anything to convert.
func (c converter) appliesTo(route *selector.Route, object metav1.Object) bool {
	if len(route.Slots) == 0 || object.GetDeletionTimestamp() != nil {
		return false
	}
	if c.reverse {
		return hasSelectors(route, object)
	}
	return !route.Annotated()
}

// annotationsFor proposes them even with an obstacle, since they may be meant for the route's source.
func (c converter) annotationsFor(found inspect.Inspection) (selector.Adoption, error) {
	if err := unreadable(found); err != nil {
		return selector.Adoption{}, err
	}
	adoption, err := c.resolver.Adopt(found.Route, found.Catalog)
	if err != nil {
		return selector.Adoption{}, err
	}
	if obstacle := c.obstacle(found); obstacle != "" {
		adoption.Problems = append(adoption.Problems, obstacle)
	}
	return adoption, nil
}

// convert lists among the problems whatever keeps it from making a manifest.
func (c converter) convert(found inspect.Inspection) conversion {
	converted := conversion{
		Kind:      found.Route.Kind,
		Namespace: found.Route.Namespace,
		Name:      found.Route.Name,
		Adoption:  selector.Adoption{Annotations: map[string]string{}, Problems: []string{}},
	}
	err := unreadable(found)
	switch {
	case err != nil:
	case c.reverse:
		err = c.release(found, &converted)
	default:
		err = c.adopt(found, &converted)
	}
	if err != nil {
		converted.Problems = append(converted.Problems, err.Error())
	}
	return converted
}

func (c converter) adopt(found inspect.Inspection, into *conversion) error {
	if obstacle := c.obstacle(found); obstacle != "" {
		return errors.New(obstacle)
	}
	adoption, err := c.resolver.Adopt(found.Route, found.Catalog)
	if err != nil {
		return err
	}
	into.Adoption = adoption
	if len(adoption.Annotations) > 0 {
		into.Manifest, err = newRouteManifest(found, adoption.Annotations, nil)
	}
	return err
}

func (c converter) release(found inspect.Inspection, into *conversion) error {
	keys, err := c.resolver.Release(found.Route, found.Catalog)
	if err != nil {
		return err
	}
	if len(keys) > 0 {
		into.Manifest, err = newRouteManifest(found, nil, keys)
	}
	return err
}

// unreadable says why nothing can be said of a route, or is nil.
func unreadable(found inspect.Inspection) error {
	if found.Result.OtherPrefix {
		return errors.New(found.Result.Reason)
	}
	return found.Unknown
}

// obstacle says why annotations on a route would not last or not work, or is empty.
func (c converter) obstacle(found inspect.Inspection) string {
	namespace := found.Route.Namespace
	owner := metav1.GetControllerOf(found.Object)
	switch {
	case c.installed.LeavesOut(namespace):
		return leftOutReason
	case config.KyvernoSkips(namespace):
		return "Kyverno skips namespace " + namespace + " by default"
	case owner != nil:
		// This includes the Ingress that cert-manager's solver has for a minute.
		return fmt.Sprintf("it belongs to %s %s, which would undo a change", owner.Kind, owner.Name)
	default:
		return ""
	}
}

// newRouteManifest returns the stored route with some annotations added and some removed.
func newRouteManifest(found inspect.Inspection, added map[string]string, removed []string) (*routeManifest, error) {
	text, err := json.Marshal(found.Object)
	if err != nil {
		return nil, err
	}
	var stored routeManifest
	if err := json.Unmarshal(text, &stored); err != nil {
		return nil, err
	}
	annotations := map[string]string{}
	maps.Copy(annotations, found.Object.GetAnnotations())
	maps.Copy(annotations, added)
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	for _, key := range removed {
		delete(annotations, key)
	}
	route := found.Route
	return &routeManifest{
		TypeMeta: metav1.TypeMeta{APIVersion: route.Kind.Resource().GroupVersion().String(), Kind: string(route.Kind)},
		Metadata: metav1.ObjectMeta{Name: route.Name, Namespace: route.Namespace, Labels: found.Object.GetLabels(), Annotations: annotations},
		Spec:     stored.Spec,
	}, nil
}
