package selector

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

func TestIndexFindsWhatAScanFinds(t *testing.T) {
	var services []*Service
	for i := range 512 {
		services = append(services, &Service{Namespace: "a", Name: fmt.Sprint("s", i), Labels: []Label{
			{"five", fmt.Sprint(i % 5)}, {"seven", fmt.Sprint(i % 7)},
		}})
	}
	namespace := NewCatalog(services)["a"]
	for text, count := range map[string]int{
		"five=1,seven=2": 15, "five!=1": 409, "five in (1,2)": 205, "seven in (3)": 73, "five=9": 0, "five": 512, "five=1,five=2": 0,
	} {
		selector, err := parseSelector(text)
		require.NoError(t, err)
		matching := func(services []*Service) []*Service {
			return slices.DeleteFunc(slices.Clone(services), func(s *Service) bool { return selector.firstFailing(s) != nil })
		}
		found := matching(namespace.shortlist(selector))
		assert.Len(t, found, count, text)
		assert.True(t, slices.Equal(matching(namespace.all()), found), text)
	}
}

func TestANamespaceConsentsToThoseThatItLists(t *testing.T) {
	assert.Nil(t, resolver.FromNamespace(&corev1.Namespace{}))
	for list, want := range map[string]bool{"shop": true, "a, shop ,b": true, "*": true, "shops": false, "sh*": false, "": false} {
		namespace := &corev1.Namespace{}
		namespace.Annotations = map[string]string{"myorg.io/allow-backends-from": list}
		assert.Equal(t, want, resolver.FromNamespace(namespace).Allows(home), list)
	}
}

func TestAServiceOfAnotherNamespaceIsFoundOnlyWithConsent(t *testing.T) {
	near := web("a")
	far := web("a", inNamespace("far"))
	catalog := consenting(web("z"), near, far, web("a", inNamespace("closed")))
	assert.Same(t, near, catalog.Service(home, "a"))
	assert.Same(t, far, catalog.Named(home, Backend{Name: "a", Namespace: "far"}))
	assert.Nil(t, catalog.Named("closed", Backend{Name: "a", Namespace: "far"}))
	assert.Nil(t, catalog.Named(home, Backend{Name: "a", Namespace: "closed"}))
	assert.Nil(t, catalog.Service(home, "b"))
	assert.Nil(t, catalog.Service("unknown", "a"))
}
