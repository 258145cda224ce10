package catalog_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/myorg/ingress-reconciler/e2e/fixture"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

func TestIndexFindsWhatAScanFinds(t *testing.T) {
	var services []*catalog.Service
	for i := range 512 {
		services = append(services, &catalog.Service{Namespace: "a", Name: fmt.Sprint("s", i), Labels: []route.Label{
			{Key: "five", Value: fmt.Sprint(i % 5)}, {Key: "seven", Value: fmt.Sprint(i % 7)},
		}})
	}
	namespace := catalog.New(services)["a"]
	for text, count := range map[string]int{
		"five=1,seven=2": 15, "five!=1": 409, "five in (1,2)": 205, "seven in (3)": 73, "five=9": 0, "five": 512, "five=1,five=2": 0,
	} {
		selector, err := route.ParseSelector(text)
		require.NoError(t, err)
		scanned := catalog.Filter(namespace.All(), func(s *catalog.Service) bool { return selector.Matches(s.Labels) })
		found := namespace.Matching(selector)
		assert.Len(t, found, count, text)
		assert.True(t, slices.Equal(scanned, found), text)
	}
}

func TestANamespaceConsentsToThoseThatItLists(t *testing.T) {
	assert.Nil(t, catalog.FromNamespace(fixture.Config, &corev1.Namespace{}))
	for list, want := range map[string]bool{"shop": true, "a, shop ,b": true, "*": true, "shops": false, "sh*": false, "": false} {
		namespace := &corev1.Namespace{}
		namespace.Annotations = map[string]string{"myorg.io/allow-backends-from": list}
		assert.Equal(t, want, catalog.FromNamespace(fixture.Config, namespace).Allows(fixture.Namespace), list)
	}
}

func TestAServiceOfAnotherNamespaceIsFoundOnlyWithConsent(t *testing.T) {
	near := fixture.Web("a")
	far := fixture.Web("a", fixture.InNamespace("far"))
	catalog := fixture.Consenting(fixture.Web("z"), near, far, fixture.Web("a", fixture.InNamespace("closed")))
	assert.Same(t, near, catalog.Service(fixture.Namespace, "a"))
	assert.Same(t, far, catalog.Named(fixture.Namespace, route.Backend{Name: "a", Namespace: "far"}))
	assert.Nil(t, catalog.Named("closed", route.Backend{Name: "a", Namespace: "far"}))
	assert.Nil(t, catalog.Named(fixture.Namespace, route.Backend{Name: "a", Namespace: "closed"}))
	assert.Nil(t, catalog.Service(fixture.Namespace, "b"))
	assert.Nil(t, catalog.Service("unknown", "a"))
}
