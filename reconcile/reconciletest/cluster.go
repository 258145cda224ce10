package reconciletest

import (
	"fmt"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// portName is that of the one port of the Services that a Cluster makes.
const portName = "http"

// Cluster is a Server in one test, with short ways to fill it.
type Cluster struct {
	*testing.T
	*Server
	// addresses counts the cluster IPs that have been given out.
	addresses atomic.Int32
}

// New returns an empty cluster on the caller's clock.
func New(t *testing.T) *Cluster {
	return &Cluster{T: t, Server: NewServer()}
}

// Run runs a test on synctest's clock, where time passes only while everything
// waits. What the test says about durations is therefore exact.
func Run(t *testing.T, test func(*Cluster)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(New(t)) })
}

// Advance moves synctest's clock on, and returns once all that was due has happened.
func Advance(duration time.Duration) {
	<-time.After(duration)
	synctest.Wait()
}

const kubeconfig = `apiVersion: v1
kind: Config
current-context: fake
contexts: [{name: fake, context: {cluster: fake}}]
clusters: [{name: fake, cluster: {server: %q}}]
`

// Kubeconfig serves the cluster on loopback until the test ends, and returns the
// path of a kubeconfig for it. It needs the real clock: use New, not Run.
func (c *Cluster) Kubeconfig() string {
	c.Helper()
	server := httptest.NewServer(c.Server)
	c.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	path := filepath.Join(c.TempDir(), "kubeconfig")
	if err := os.WriteFile(path, fmt.Appendf(nil, kubeconfig, server.URL), 0o600); err != nil {
		c.Fatal(err)
	}
	return path
}

// Service stores one that is ready from the start, with one endpoint. Labels are such as "app=web,tier=a".
func (c *Cluster) Service(id, labels string) {
	c.Endpoints(id, 1)
	c.BareService(id, labels)
}

// BareService stores one with port 80 and a cluster IP of its own, and no EndpointSlice.
func (c *Cluster) BareService(id, labels string) {
	service := conformance.Case{}.Service(conformance.Service{Labels: labels})
	address := c.addresses.Add(1)
	service.Spec.ClusterIP = fmt.Sprintf("198.18.%d.%d", address/256, address%256)
	c.Put("services", id, service)
}

// ReplaceService deletes a Service, and stores another with the label app=web.
func (c *Cluster) ReplaceService(from, to string) {
	c.Delete("services", from)
	c.Service(to, "app=web")
}

// Address returns the cluster IP and port of a Service.
func (c *Cluster) Address(id string) netip.AddrPort {
	service := c.Get("services", id).(*corev1.Service)
	return netip.AddrPortFrom(netip.MustParseAddr(service.Spec.ClusterIP), 80)
}

// Endpoints gives a Service that many ready ones, in the place of those that it had.
func (c *Cluster) Endpoints(id string, ready int) {
	service := keyOf("services", id).name
	c.Put("endpointslices", id, &discoveryv1.EndpointSlice{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{discoveryv1.LabelServiceName: service}},
		Ports:      []discoveryv1.EndpointPort{{Name: new(portName), Port: new(int32(80))}},
		Endpoints:  make([]discoveryv1.Endpoint, ready),
	})
}

// Consent lets the routes of other namespaces use the Services of this one.
func (c *Cluster) Consent(namespace, to string) {
	annotations := map[string]string{route.DefaultPrefix + "/allow-backends-from": to}
	c.Put("namespaces", namespace, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Annotations: annotations}})
}

// Route stores a route of any kind, without admission. One that admission
// would leave on its backends gets the record that it would have been given.
func (c *Cluster) Route(resource, id string, written conformance.Route) {
	object := conformance.Case{}.Object(written)
	object.SetNamespace(keyOf(resource, id).namespace)
	object.SetName(keyOf(resource, id).name)
	c.Put(resource, id, c.withRecord(object))
}

// Ingress stores one with a single path. Options are pairs of name and value, such as "strategy", "first".
func (c *Cluster) Ingress(id, backend, matchLabels string, options ...string) {
	c.Route("ingresses", id, conformance.Route{Set: annotations(matchLabels, options), Paths: []conformance.Path{{To: backend}}})
}

// HTTPRoute is Ingress for an HTTPRoute with a single rule.
func (c *Cluster) HTTPRoute(id, backend, matchLabels string, options ...string) {
	c.Route("httproutes", id, conformance.Route{Set: annotations(matchLabels, options), Rules: []conformance.Rule{{To: backend}}})
}

func annotations(matchLabels string, options []string) map[string]string {
	set := map[string]string{"match-labels": matchLabels}
	for pair := range slices.Chunk(options, 2) {
		set[pair[0]] = pair[1]
	}
	return set
}

// Stale stores the Ingresses web0, web1 and so on. They name the Service old, which
// is gone, and the Service new matches them.
func (c *Cluster) Stale(namespace string, count int) {
	c.Service(namespace+"/new", "app=web")
	for i := range count {
		c.Ingress(fmt.Sprint(namespace, "/web", i), "old", "app=web")
	}
}

// Current is Stale with Ingresses that name the Service v0, which matches them.
func (c *Cluster) Current(namespace string, count int) {
	c.Service(namespace+"/v0", "app=web")
	for i := range count {
		c.Ingress(fmt.Sprint(namespace, "/web", i), "v0", "app=web")
	}
}

// Annotate sets an annotation of an Ingress, without admission. The name is without the prefix.
func (c *Cluster) Annotate(id, name, value string) {
	ingress := c.Get("ingresses", id)
	ingress.GetAnnotations()[route.DefaultPrefix+"/"+name] = value
	c.Put("ingresses", id, ingress)
}

// Annotation returns what Annotate sets.
func (c *Cluster) Annotation(id, name string) string {
	return c.Get("ingresses", id).GetAnnotations()[route.DefaultPrefix+"/"+name]
}

// Backend returns the Service that the first path of an Ingress names.
func (c *Cluster) Backend(id string) string {
	return conformance.Backends(c.Get("ingresses", id).(*networkingv1.Ingress))[0]
}

// DropRecord leaves an Ingress as a release that kept no record would have stored it.
func (c *Cluster) DropRecord(id string) {
	ingress := c.Get("ingresses", id)
	delete(ingress.GetAnnotations(), defaultPolicy().StateKey())
	delete(ingress.GetAnnotations(), defaultPolicy().HomeKey())
	c.Put("ingresses", id, ingress)
}
