package reconciletest_test

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
)

func TestKubeconfigLeadsToAServerThatStreamsItsWatches(t *testing.T) {
	c := reconciletest.New(t)
	config, err := clientcmd.BuildConfigFromFlags("", c.Kubeconfig())
	require.NoError(t, err)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, config.Host+"/api/v1/services?watch=true&timeoutSeconds=600", nil)
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()

	c.Service("a/web", "app=web")
	var event struct{ Object corev1.Service }
	require.NoError(t, json.NewDecoder(response.Body).Decode(&event))
	assert.Equal(t, "web", event.Object.Name)
	assert.Equal(t, []string{"watch services "}, c.Requests(""))
}
