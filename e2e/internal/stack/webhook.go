package stack

import (
	"context"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// HangUpdates registers an admission webhook that never answers an update of an
// Ingress in the namespace, which must have one of the given name.
func (s *Stack) HangUpdates(ctx context.Context, namespace, name string, timeoutSeconds int) (stop func() error, err error) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	configuration := fmt.Appendf(nil, `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: hang}
webhooks:
  - name: hang.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: %d
    clientConfig: {url: %q, caBundle: %s}
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}
    rules: [{apiGroups: [networking.k8s.io], apiVersions: [v1], resources: [ingresses], operations: [UPDATE]}]`, timeoutSeconds, server.URL,
		base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})), namespace)
	stop = func() error {
		defer server.Close()
		defer server.CloseClientConnections()
		return s.Delete(context.WithoutCancel(ctx), configuration)
	}
	return stop, errors.Join(s.Apply(ctx, configuration), Await(ctx, func(ctx context.Context) error {
		_, err := s.Client.NetworkingV1().Ingresses(namespace).Patch(ctx, name, types.MergePatchType, []byte("{}"), metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})
		if err == nil {
			return errors.New("the webhook is not called yet")
		}
		return nil
	}))
}
