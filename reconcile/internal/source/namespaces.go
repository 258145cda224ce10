package source

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// ReadConsent returns whose routes a namespace lets use its Services. It is nil for a
// namespace that lets none, or does not exist.
func ReadConsent(ctx context.Context, client *kube.Client, resolver route.Config, name string) (*catalog.Consent, error) {
	var namespace corev1.Namespace
	err := client.Get(ctx, kube.Ref{Resource: kube.Namespaces, Name: name}, &namespace)
	if err != nil && !kube.Missing(err) {
		return nil, err
	}
	return catalog.FromNamespace(resolver, &namespace), nil
}

// MissingNamespaces returns those of the names that do not exist. One that the user
// may not read counts as existing.
func MissingNamespaces(ctx context.Context, client *kube.Client, names []string) []string {
	var missing []string
	for _, name := range names {
		err := client.Get(ctx, kube.Ref{Resource: kube.Namespaces, Name: name}, nil)
		if kube.Missing(err) {
			missing = append(missing, name)
		}
	}
	return missing
}
