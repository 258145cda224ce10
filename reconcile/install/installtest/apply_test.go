package installtest

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/myorg/ingress-reconciler/policy"
	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
	"github.com/myorg/ingress-reconciler/selector/route"
)

func TestMarkingAPolicyReadyOnlyAddsAStatus(t *testing.T) {
	for _, c := range []struct {
		flavor         route.Flavor
		resource, name string
	}{
		{route.CEL, "mutatingpolicies", "ingress-reconciler-resolve"},
		{route.Classic, "clusterpolicies", "ingress-reconciler-classic-resolve"},
	} {
		cluster := reconciletest.New(t)
		options := policy.Options{Settings: config.Default()}
		options.Flavor = c.flavor
		Apply(cluster, options)
		before := cluster.Get(c.resource, c.name).(*unstructured.Unstructured).Object

		MarkReady(cluster, c.resource, c.name)

		after := cluster.Get(c.resource, c.name).(*unstructured.Unstructured).Object
		assert.Contains(t, after, "status")
		delete(after, "status")
		assert.Equal(t, before, after)
	}
}
