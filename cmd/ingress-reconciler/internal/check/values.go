package check

import (
	"github.com/myorg/ingress-reconciler/cmd/ingress-reconciler/internal/check/manifest"
	"github.com/myorg/ingress-reconciler/reconcile/hint"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// checkValues judges each annotation by itself, since no route is there to judge them together.
func (c *checker) checkValues(values manifest.Values) {
	fault := func(key, message string) manifest.Fault {
		return manifest.Fault{Position: values.At(key), Message: values.Owner + ": " + message}
	}
	for _, miss := range hint.NearMisses(c.settings.Config, values.Annotations) {
		c.add(Warning, fault(miss.Key, describeMiss(miss)))
	}
	if invalid := c.invalidForEveryKind(values); invalid != nil {
		c.add(Error, fault(invalid.Key, invalid.Error()))
	}
	if c.asRoute(values, route.Ingress).Annotated() {
		c.note(values.At("").File + " has annotations outside a route, so only their values were judged: " +
			"check the rest in the rendered manifests")
	}
}

// invalidForEveryKind returns a fault, unless the annotations would do for one of them.
func (c *checker) invalidForEveryKind(values manifest.Values) *route.InvalidError {
	var fault *route.InvalidError
	for _, kind := range values.Kinds {
		if c.settings.Flavor == route.Classic && kind != route.Ingress {
			continue
		}
		invalid := c.asRoute(values, kind).CheckValues()
		if invalid == nil {
			return nil
		}
		// The keys are judged in order, so the kind that gets furthest is the one that is meant.
		if fault == nil || invalid.Key > fault.Key {
			fault = invalid
		}
	}
	return fault
}

func (c *checker) asRoute(values manifest.Values, kind route.Kind) *route.Route {
	object := kind.New()
	object.SetAnnotations(values.Annotations)
	return new(c.settings.FromObject(object))
}
