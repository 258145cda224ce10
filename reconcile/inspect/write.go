package inspect

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// annotate sets annotations under a field manager, and removes those that are nil. It applies
// only to the given version of the route, unless that is empty.
func (i *Inspector) annotate(
	ctx context.Context, route *route.Route, version, manager string, annotations map[string]*string,
) (metav1.Object, error) {
	change, err := kube.Annotate(route, version, annotations)
	if err != nil {
		return nil, err
	}
	change.FieldManager = manager
	return i.write(ctx, route.Kind, change)
}

// write returns the route as admission left it.
func (i *Inspector) write(ctx context.Context, kind route.Kind, change kube.Change) (metav1.Object, error) {
	reply := kind.New()
	if err := i.client.Write(ctx, change, reply); err != nil {
		return nil, err
	}
	return reply, nil
}
