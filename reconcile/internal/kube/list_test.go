package kube

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/myorg/ingress-reconciler/selector/route"
)

func TestOversizedNumberInOneRouteFailsNoList(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"apiVersion": "gateway.networking.k8s.io/v1", "kind": "HTTPRouteList", "items": [
			{"spec": {"rules": [{"filters": [{"cors": {"maxAge": 3000000000}}]}]}, "metadata": {"name": "a"}}, {"metadata": {"name": "b"}}
		], "metadata": {"resourceVersion": "1"}}`)
	}))
	defer server.Close()
	client, err := New(&rest.Config{Host: server.URL}, true, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	names, _, err := Source[string]{
		Ref: Ref{Resource: ResourceOf(route.HTTPRoute)}, New: route.HTTPRoute.New,
		Keep: Object.GetName,
	}.List(t.Context(), client)
	require.NoError(t, err)
	assert.Equal(t, Items[string]{"a": {"a": "a"}, "b": {"b": "b"}}, names)
}

// versions keeps the resource version of each Service.
var versions = Source[string]{Ref: Ref{Resource: Services}, New: newService, Keep: Object.GetResourceVersion}

func page(metadata, item string) answer {
	return ok(`{"metadata": {` + metadata + `}, "items": [` + item + `]}`)
}

func TestListFollowsPagesWithItsSelectors(t *testing.T) {
	client, server := scripted(t,
		page(`"resourceVersion": "9", "continue": "next"`, serviceJSON("x", "1")),
		page(`"resourceVersion": "9"`, serviceJSON("y", "2")),
	)
	narrowed := versions
	narrowed.Selector = "app"
	narrowed.Name = "x"
	items, version, err := narrowed.List(t.Context(), client)
	require.NoError(t, err)
	assert.Equal(t, Items[string]{"a": {"x": "1", "y": "2"}}, items)
	assert.Equal(t, "9", version)
	const selectors = "fieldSelector=metadata.name%3Dx&labelSelector=app"
	assert.Equal(t, []string{"/api/v1/services?" + selectors, "/api/v1/services?continue=next&" + selectors}, server.uris())
}

func TestListThatIsTriedAgainKeepsNothingOfTheFirstAttempt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, _ := scripted(t, ok(`{"items": [`+serviceJSON("gone", "1")), ok(`{"metadata": {"resourceVersion": "2"}, "items": null}`))
		items, _, err := versions.List(t.Context(), client)
		require.NoError(t, err)
		assert.Equal(t, Items[string]{}, items)
	})
}

func TestFailedListIsNeverAnEmptyOne(t *testing.T) {
	for _, tc := range []struct {
		resource Resource
		answer   answer
		want     string
	}{
		{Services, ok(`{"status": "ok"}`), "list services in all namespaces: the reply is not a list of services"},
		{Ingresses, failure(404), "list ingresses in all namespaces: code 404"},
		{ResourceOf(route.HTTPRoute), failure(404), "the cluster does not serve httproutes at gateway.networking.k8s.io/v1: " + ErrNoGatewayAPI.Error()},
	} {
		synctest.Test(t, func(t *testing.T) {
			client, _ := scripted(t, tc.answer)
			items, _, err := Source[string]{Ref: Ref{Resource: tc.resource}}.List(t.Context(), client)
			assert.EqualError(t, err, tc.want)
			assert.Nil(t, items)
		})
	}
}

func TestPutReportsAChangeAndLeavesNoEmptyNamespace(t *testing.T) {
	items := Items[string]{}
	assert.False(t, items.Put("a", "x", ""))
	assert.True(t, items.Put("a", "x", "1"))
	assert.False(t, items.Put("a", "x", "1"))
	assert.True(t, items.Put("a", "x", "2"))
	assert.Equal(t, Items[string]{"a": {"x": "2"}}, items)
	assert.True(t, items.Put("a", "x", ""))
	assert.Empty(t, items)
}
