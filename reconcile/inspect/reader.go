package inspect

import (
	"cmp"
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/reconcile/internal/snapshot"
	"github.com/myorg/ingress-reconciler/reconcile/internal/source"
	"github.com/myorg/ingress-reconciler/selector/catalog"
)

// reader reads what the routes of one namespace depend on, each part once. It
// does without EndpointSlices if the user may not read them.
type reader struct {
	scope  *config.Scope
	client *kube.Client
	inputs source.Inputs
	own    string

	reads map[string]read
	// lacksSlices holds the error of each namespace whose EndpointSlices the user may not read.
	lacksSlices map[string]error
}

type read struct {
	snapshot snapshot.Snapshot
	err      error
}

func newReader(scope *config.Scope, client *kube.Client, namespace string) *reader {
	return &reader{
		scope:       scope,
		client:      client,
		inputs:      source.NewInputs(scope),
		own:         namespace,
		reads:       map[string]read{},
		lacksSlices: map[string]error{},
	}
}

// slicesErrorFor says why the readiness of a route's Services is unknown, or is nil.
func (r *reader) slicesErrorFor(route *snapshot.Route) error {
	err := r.lacksSlices[r.own]
	for _, name := range route.Foreign {
		err = cmp.Or(err, r.lacksSlices[name])
	}
	return err
}

// snapshotFor returns the route's namespace with those that it looks into. With an
// error, the snapshot holds what could be read.
func (r *reader) snapshotFor(ctx context.Context, route *snapshot.Route) (snapshot.Snapshot, error) {
	own, err := r.namespace(ctx, r.own)
	if err != nil {
		return snapshot.Snapshot{}, err
	}
	others := catalog.Catalog{}
	for _, name := range route.Foreign {
		other, err := r.namespace(ctx, name)
		if err != nil {
			return own.With(r.own, others), err
		}
		others[name] = other.Catalog[name]
	}
	return own.With(r.own, others), nil
}

func (r *reader) namespace(ctx context.Context, name string) (snapshot.Snapshot, error) {
	found, known := r.reads[name]
	if !known {
		var contents snapshot.Contents
		found.err = r.read(ctx, name, &contents)
		found.snapshot = contents.Snapshot(name)
		r.reads[name] = found
	}
	return found.snapshot, found.err
}

// read lists nothing in another namespace unless that consents.
func (r *reader) read(ctx context.Context, name string, contents *snapshot.Contents) error {
	if name != r.own {
		consent, err := source.ReadConsent(ctx, r.client, r.scope.Config, name)
		if !consent.Allows(r.own) {
			return err
		}
		contents.Consents = append(contents.Consents, consent)
	}
	err := r.readSlices(ctx, name, contents)
	if err != nil && !apierrors.IsForbidden(err) {
		return err
	}
	contents.LacksEndpoints = err != nil
	r.lacksSlices[name] = err
	return r.inputs.Services.ReadInto(ctx, r.client, name, contents)
}

func (r *reader) readSlices(ctx context.Context, name string, contents *snapshot.Contents) error {
	if name == r.own && r.inputs.BridgeSlices != nil {
		if err := r.inputs.BridgeSlices.ReadInto(ctx, r.client, name, contents); err != nil {
			return err
		}
	}
	return r.inputs.Endpoints.ReadInto(ctx, r.client, name, contents)
}
