// Package kube talks to the API server: streamed lists, watches, and the one
// function that writes.
package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/myorg/ingress-reconciler/reconcile/config"
)

// Client is safe for concurrent use.
type Client struct {
	rest *rest.RESTClient
	log  *slog.Logger
	// dryRun turns every write into a dry run.
	dryRun bool
	// timeout, unless it is zero, bounds each request but a watch.
	timeout time.Duration
}

// New returns a client that knows only the few types in use: the full clientset
// would add a third to the binary's memory.
func New(cluster *rest.Config, dryRun bool, log *slog.Logger) (*Client, error) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(
		corev1.AddToScheme,
		networkingv1.AddToScheme,
		authorizationv1.AddToScheme,
		discoveryv1.AddToScheme,
		gatewayv1.Install,
	)
	if err := builder.AddToScheme(scheme); err != nil {
		return nil, err
	}
	cluster = rest.CopyConfig(cluster)
	cluster.GroupVersion = &schema.GroupVersion{Version: "v1"}
	cluster.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	cluster.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	cluster.ContentType = runtime.ContentTypeJSON
	cluster.WarningHandler = rest.NoWarnings{}
	// HTTP/2 would buffer up to 4 MiB of each list in this process, and takes more CPU at both ends.
	cluster.NextProtos = []string{"http/1.1"}
	// client-go would apply it to watches too.
	timeout := cluster.Timeout
	cluster.Timeout = 0
	client, err := rest.RESTClientFor(cluster)
	if err != nil {
		return nil, err
	}
	return &Client{rest: client, log: log, dryRun: dryRun, timeout: timeout}, nil
}

func (c *Client) request(method string, ref Ref) *rest.Request {
	request := c.rest.Verb(method).
		AbsPath(ref.Resource.api).
		Resource(ref.Resource.Name).
		NamespaceIfScoped(ref.Namespace, ref.Namespace != "").
		MaxRetries(0)
	if ref.Name != "" {
		request = request.Name(ref.Name)
	}
	return request
}

// Get reads one object.
func (c *Client) Get(ctx context.Context, ref Ref, into runtime.Object) error {
	err := c.Retry(ctx, func() error { return c.send(ctx, 0, c.request(http.MethodGet, ref), into) })
	if err != nil {
		return fmt.Errorf("get %s: %w", ref, err)
	}
	return nil
}

// GetJSON reads an object, or a small collection, of a type that the client does
// not know. The label selector may be empty.
func GetJSON[T any](ctx context.Context, c *Client, ref Ref, selector string) (value T, err error) {
	request := c.request(http.MethodGet, ref).SetHeader("Accept", runtime.ContentTypeJSON)
	if selector != "" {
		request.Param("labelSelector", selector)
	}
	var reply runtime.Unknown
	err = c.Retry(ctx, func() error { return c.send(ctx, 0, request, &reply) })
	if err == nil {
		err = json.Unmarshal(reply.Raw, &value)
	}
	if err != nil {
		return value, fmt.Errorf("get %s: %w", ref, err)
	}
	return value, nil
}

// Change is one write: a POST of JSON, a PATCH or a DELETE.
type Change struct {
	Method string
	Ref    Ref
	Body   []byte
	// PatchType is a JSON merge patch unless it is set.
	PatchType types.PatchType
	// FieldManager is the binary's own unless it is set.
	FieldManager string
	// Preconditions take the place of the body in a DELETE.
	Preconditions *metav1.Preconditions
	DryRun        bool
}

// Write is the only function that changes the cluster. It makes one attempt, and
// decodes the reply into the given object, unless that is nil. When ctx ends, a
// request in flight gets a moment more, so that what happened to it is known.
func (c *Client) Write(ctx context.Context, change Change, into runtime.Object) error {
	err := c.write(ctx, change, into)
	if change.Method == http.MethodPatch && invalidForSchema(err) {
		return c.patchAtOlderVersion(ctx, change, into, err)
	}
	return err
}

// patchAtOlderVersion is for a route that was made at an older version of its kind, and that the
// current one does not allow, such as a TLSRoute without hostnames. If none takes it, the refusal stands.
func (c *Client) patchAtOlderVersion(ctx context.Context, change Change, into runtime.Object, refusal error) error {
	for _, older := range change.Ref.Resource.OlderVersions() {
		change.Ref.Resource = older
		var reply runtime.Unknown
		err := c.write(ctx, change, &reply)
		notServed := apierrors.IsNotFound(err) && !Missing(err)
		switch {
		case notServed, invalidForSchema(err):
		case err != nil, into == nil:
			return err
		default:
			return withoutOverflow(json.Unmarshal(reply.Raw, into))
		}
	}
	return refusal
}

func invalidForSchema(err error) bool { return apierrors.IsInvalid(err) && !Denied(err) }

func (c *Client) write(ctx context.Context, change Change, into runtime.Object) error {
	request := c.request(change.Method, change.Ref).
		Param("fieldManager", cmp.Or(change.FieldManager, config.Program)).
		Body(change.Body)
	var dryRun []string
	if change.DryRun || c.dryRun {
		dryRun = []string{metav1.DryRunAll}
		request.Param("dryRun", metav1.DryRunAll)
	}
	// The API server ignores the query of a DELETE that has a body.
	if change.Method == http.MethodDelete {
		request.Body(&metav1.DeleteOptions{Preconditions: change.Preconditions, DryRun: dryRun})
	}
	if change.Method == http.MethodPatch {
		request.SetHeader("Content-Type", string(cmp.Or(change.PatchType, types.MergePatchType)))
	} else {
		request.SetHeader("Content-Type", runtime.ContentTypeJSON)
	}
	return c.send(ctx, writeGrace, request, into)
}
