package kube

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/myorg/ingress-reconciler/selector"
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
		Ref: Ref{Resource: ResourceOf(selector.HTTPRoute)}, New: selector.HTTPRoute.New,
		Keep: Object.GetName,
	}.List(t.Context(), client)
	require.NoError(t, err)
	assert.Equal(t, Items[string]{"a": {"a": "a"}, "b": {"b": "b"}}, names)
}
