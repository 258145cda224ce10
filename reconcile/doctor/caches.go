package doctor

import (
	"context"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
)

// caches checks that Kyverno has a cache for each namespace that the policies expect one for.
func (d *doctor) caches(ctx context.Context) Check {
	for _, namespace := range d.installed.Cached {
		ref := kube.Ref{Resource: kube.Caches, Name: "ingress-reconciler-" + namespace}
		_, err := kube.GetJSON[struct{}](ctx, d.client, ref, "")
		if apierrors.IsNotFound(err) {
			check := warning("namespace " + namespace + " has no GlobalContextEntry, so every lookup there is live")
			return check.cure("install the policies again", d.reinstall())
		}
		if err != nil {
			return unable(err)
		}
	}
	return Check{Status: OK, Detail: "there is a GlobalContextEntry for " + strings.Join(d.installed.Cached, ", ")}
}
