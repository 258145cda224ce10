// Package memory is a cluster with one route, without a server. Every write of the
// route goes through the twin of the policies, and a run is Decide and its stamp.
package memory

import (
	"errors"
	"maps"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/story"
	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/record"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// The Services of a bridged Ingress are in the far namespace.
const (
	ownNamespace = "shop"
	farNamespace = "far"
)

// Cluster is a story.Player.
type Cluster struct {
	form   story.Form
	config route.Config
	now    time.Time
	// namespace is that of the workloads.
	namespace string
	workloads map[string]*workload
	lastIP    netip.Addr
	// bridges holds the target of each bridge.
	bridges map[string]string
	// object and stored are the route, and nil while there is none.
	object stack.Object
	stored *route.Route
	// probes is nil while runs make none.
	probes selector.Probes
}

// workload is a Service and what is behind it.
type workload struct {
	service   *catalog.Service
	endpoints catalog.Endpoints
	address   netip.AddrPort
	refuses   bool
}

// New returns an empty cluster.
func New(form story.Form) *Cluster {
	c := &Cluster{
		form:      form,
		config:    route.Config{Prefix: route.DefaultPrefix, Flavor: route.CEL},
		now:       time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC),
		namespace: ownNamespace,
		workloads: map[string]*workload{},
		lastIP:    netip.MustParseAddr("10.0.0.0"),
		bridges:   map[string]string{},
	}
	if form == story.Classic {
		c.config.Flavor = route.Classic
	}
	if form == story.Bridged {
		c.config.Bridges = true
		c.namespace = farNamespace
	}
	return c
}

// Pass lets time go by.
func (c *Cluster) Pass(d time.Duration) { c.now = c.now.Add(d) }

// EndWait lets the wait after a first failure go by.
func (c *Cluster) EndWait() { c.Pass(time.Minute) }

// AddService makes a Service, a second later, that accepts connections.
func (c *Cluster) AddService(name, labels string, pods int) {
	c.Pass(time.Second)
	c.lastIP = c.lastIP.Next()
	service := stack.Service(name, labels)
	service.Namespace = c.namespace
	service.CreationTimestamp = c.creationTime()
	service.Spec.ClusterIP = c.lastIP.String()
	c.workloads[name] = &workload{service: catalog.FromService(c.config, service), address: netip.AddrPortFrom(c.lastIP, 80)}
	c.SetPods(name, pods)
}

// Relabel replaces the labels of a Service.
func (c *Cluster) Relabel(name, labels string) {
	service := c.workloads[name].service
	service.Labels = catalog.FromService(c.config, stack.Service(name, labels)).Labels
	c.SetDrained(name, service.Drained)
}

// SetDrained sets whether a Service is drained. Relabel leaves that as it is.
func (c *Cluster) SetDrained(name string, drained bool) {
	service := c.workloads[name].service
	label := route.Label{Key: c.config.DrainLabel(), Value: "true"}
	service.Drained = drained
	service.Labels = slices.DeleteFunc(service.Labels, func(l route.Label) bool { return l == label })
	if drained {
		service.Labels = append(service.Labels, label)
		slices.SortFunc(service.Labels, func(a, b route.Label) int { return strings.Compare(a.Key, b.Key) })
	}
}

// DeleteService deletes a Service and its endpoints.
func (c *Cluster) DeleteService(name string) { delete(c.workloads, name) }

// SetPods sets how many ready endpoints a Service has.
func (c *Cluster) SetPods(name string, pods int) {
	c.workloads[name].endpoints = catalog.Endpoints{Service: name, Ports: ",http,", Ready: pods, Changed: c.now.Unix()}
}

// SetRefusing sets whether a Service refuses connections, however ready it is.
func (c *Cluster) SetRefusing(name string, refuses bool) { c.workloads[name].refuses = refuses }

// Apply writes a manifest as kubectl apply does, which leaves alone what the binary and the policies keep.
func (c *Cluster) Apply(manifest story.Manifest) error {
	request := c.request(manifest)
	if c.object != nil {
		for _, key := range c.config.KeptKeys() {
			if text, found := c.object.GetAnnotations()[key]; found {
				request.GetAnnotations()[key] = text
			}
		}
	}
	return c.write("", request)
}

// Replace writes a manifest as kubectl replace does, with no other annotation than its own.
func (c *Cluster) Replace(manifest story.Manifest) error { return c.write("", c.request(manifest)) }

// Pause holds the route's planned moves.
func (c *Cluster) Pause(d time.Duration) error {
	return c.annotate(route.PauseManager, map[string]string{c.config.PauseKey(): record.NewPause(c.now.Add(d), "").String()})
}

// Pin writes as the commands do, in the place of their earlier pins. It pins the path at a position or,
// for a negative one, the whole group. With no Service it pins nothing.
func (c *Cluster) Pin(position int, service string) error {
	slots, invalid := c.stored.Governed(c.stored)
	if invalid != nil {
		return invalid
	}
	wholeGroup := position < 0
	var pins route.Pins
	for i, slot := range slots {
		if service != "" && (wholeGroup || i == position) {
			pins = append(pins, slot.NewPin(service, wholeGroup))
		}
	}
	return c.annotate(route.PinManager, map[string]string{c.config.PinsKey(): pins.String()})
}

// DeleteRoute deletes the route and, as the garbage collector would, its bridges.
func (c *Cluster) DeleteRoute() {
	c.object = nil
	c.stored = nil
	clear(c.bridges)
}

// Backends returns the Service that each path leads to. That is empty for a bridge that is missing.
func (c *Cluster) Backends() []string {
	names := conformance.Backends(c.object)
	for i, name := range names {
		if strings.HasPrefix(name, route.BridgePrefix) {
			names[i] = c.bridges[name]
		}
	}
	return names
}

// Record returns what the route remembers, for the message of a failure.
func (c *Cluster) Record() string {
	if c.stored == nil {
		return ""
	}
	return "home: " + c.stored.Record.Home + "\nstate: " + c.stored.Record.State + "\nhistory: " + c.stored.Record.History
}

func (c *Cluster) request(manifest story.Manifest) stack.Object {
	c.Pass(time.Second)
	request := manifest.Object(c.form, ownNamespace)
	if c.form == story.Bridged && len(manifest.Options) > 0 {
		request.GetAnnotations()[c.config.Key("namespace")] = farNamespace
	}
	return request
}

func (c *Cluster) annotate(writer string, annotations map[string]string) error {
	request := c.object.DeepCopyObject().(stack.Object)
	maps.Copy(request.GetAnnotations(), annotations)
	return c.write(writer, request)
}

// write stores a request as admission leaves it, or returns the refusal.
func (c *Cluster) write(writer string, request stack.Object) error {
	if c.object != nil {
		request.SetCreationTimestamp(c.object.GetCreationTimestamp())
		request.SetGeneration(c.object.GetGeneration())
	}
	if refusal := conformance.AdmitAs(writer, c.config, request, c.stored, c.catalog()).Refusal; refusal != "" {
		return errors.New(refusal)
	}
	if c.object == nil {
		request.SetCreationTimestamp(c.creationTime())
	}
	if !sameSpec(request, c.object) {
		request.SetGeneration(request.GetGeneration() + 1)
	}
	c.object = request
	c.stored = new(c.config.FromObject(request))
	return nil
}

func (c *Cluster) creationTime() metav1.Time { return metav1.NewTime(c.now.Truncate(time.Second)) }

func (c *Cluster) catalog() catalog.Catalog {
	var services []*catalog.Service
	var endpoints []catalog.Endpoints
	for _, load := range c.workloads {
		services = append(services, load.service)
		endpoints = append(endpoints, load.endpoints)
	}
	for name, target := range c.bridges {
		bridge := stack.Service(name, "")
		bridge.Namespace = ownNamespace
		bridge.Labels = map[string]string{c.config.BridgeLabel(): "true"}
		bridge.Annotations = map[string]string{c.config.TargetKey(): farNamespace + "/" + target}
		services = append(services, catalog.FromService(c.config, bridge))
	}
	far := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: farNamespace, Annotations: map[string]string{c.config.ConsentKey(): ownNamespace}}}
	known := catalog.New(services, catalog.FromNamespace(c.config, far))
	known.SetEndpoints(c.namespace, endpoints)
	return known
}

func sameSpec(a, b stack.Object) bool {
	switch a := a.(type) {
	case *networkingv1.Ingress:
		b, found := b.(*networkingv1.Ingress)
		return found && reflect.DeepEqual(a.Spec, b.Spec)
	case *gatewayv1.HTTPRoute:
		b, found := b.(*gatewayv1.HTTPRoute)
		return found && reflect.DeepEqual(a.Spec, b.Spec)
	default:
		return false
	}
}
