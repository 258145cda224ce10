package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/inspect"
	"github.com/myorg/ingress-reconciler/selector/adopt"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// converter turns stored routes into manifests with selectors or, in reverse, without.
type converter struct {
	inspector *inspect.Inspector
	resolver  route.Config
	installed config.Settings
	reverse   bool
}

// conversion is what becomes of one route.
type conversion struct {
	routeID
	adopt.Adoption
	// Manifest is nil for a route that stays as it is.
	Manifest *routeManifest `json:"manifest,omitempty"`
	// Cleanup is the command that removes our annotations from a route that is converted back.
	Cleanup string `json:"cleanup,omitempty"`

	yaml []byte
}

// appliesTo reports whether a route has anything to convert.
func (c converter) appliesTo(route *route.Route, object metav1.Object) bool {
	if len(route.Slots) == 0 || object.GetDeletionTimestamp() != nil {
		return false
	}
	if c.reverse {
		return hasSelectors(route, object)
	}
	return !route.Annotated()
}

// annotationsFor proposes them even with an obstacle, since they may be meant for the route's source.
func (c converter) annotationsFor(found inspect.Inspection) (adopt.Adoption, error) {
	if err := unreadable(found); err != nil {
		return adopt.Adoption{}, err
	}
	adoption, err := adopt.Route(found.Route, found.Catalog)
	if err != nil {
		return adopt.Adoption{}, err
	}
	if obstacle := c.obstacle(found); obstacle != "" {
		adoption.Problems = append(adoption.Problems, obstacle)
	}
	return adoption, nil
}

// convert lists among the problems whatever keeps it from making a manifest.
func (c converter) convert(ctx context.Context, found inspect.Inspection) conversion {
	converted := conversion{
		routeID:  idOf(found.Route),
		Adoption: adopt.Adoption{Annotations: map[string]string{}, Problems: []string{}},
	}
	err := unreadable(found)
	switch {
	case err != nil:
	case c.reverse:
		err = c.release(ctx, found, &converted)
	default:
		err = c.adopt(ctx, found, &converted)
	}
	if err != nil {
		converted.Problems = append(converted.Problems, err.Error())
	}
	return converted
}

func (c converter) adopt(ctx context.Context, found inspect.Inspection, into *conversion) error {
	if obstacle := c.obstacle(found); obstacle != "" {
		return errors.New(obstacle)
	}
	adoption, err := adopt.Route(found.Route, found.Catalog)
	if err != nil {
		return err
	}
	into.Adoption = adoption
	if len(adoption.Annotations) == 0 {
		return nil
	}
	return c.addManifest(ctx, found, adoption.Annotations, nil, into)
}

func (c converter) release(ctx context.Context, found inspect.Inspection, into *conversion) error {
	keys, err := adopt.Release(found.Route, found.Catalog)
	if err != nil {
		return err
	}
	if err := c.addManifest(ctx, found, nil, keys, into); err != nil {
		return err
	}
	into.Cleanup = removalCommand(found, keys)
	return nil
}

// removalCommand needs no quotes, since the API server allows no special character in these words.
func removalCommand(found inspect.Inspection, keys []string) string {
	route := found.Route
	words := []string{"kubectl", "annotate", "-n", route.Namespace, strings.ToLower(string(route.Kind)) + "/" + route.Name}
	for _, key := range keys {
		if _, isSet := found.Object.GetAnnotations()[key]; isSet {
			words = append(words, key+"-")
		}
	}
	return strings.Join(words, " ")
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

// addManifest gives the conversion the stored route, with some annotations added and some removed.
func (c converter) addManifest(
	ctx context.Context, found inspect.Inspection, added map[string]string, removed []string, into *conversion,
) error {
	written, err := c.inspector.AsWritten(ctx, found)
	if err != nil {
		return err
	}
	manifest := newRouteManifest(found, written)
	maps.Copy(manifest.Metadata.Annotations, added)
	for _, key := range removed {
		delete(manifest.Metadata.Annotations, key)
	}
	into.yaml, err = manifest.toYAML()
	if err != nil {
		return fmt.Errorf("it cannot be written as YAML: %w", err)
	}
	into.Manifest = manifest
	return nil
}
