package selector

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// form is a way in which a route reaches its Services.
type form struct {
	name     string
	resolver Resolver
	gateway  bool
	// namespace is that of the Services.
	namespace string
}

var (
	plainIngress   = form{"Ingress", resolver, false, home}
	classicIngress = form{"classic", classicResolver, false, home}
	bridgedIngress = form{"bridged", resolver, false, "far"}
	plainGateway   = form{"HTTPRoute", resolver, true, home}
	farGateway     = form{"HTTPRoute to another namespace", resolver, true, "far"}

	everyForm = []form{plainIngress, classicIngress, bridgedIngress, plainGateway, farGateway}
	// In these, the route itself names the Service.
	directForms = []form{plainIngress, classicIngress, plainGateway, farGateway}
	// In these, admission reads readiness.
	celForms = []form{plainIngress, plainGateway, farGateway}
	// In these, a slot can be pinned to one of its candidates.
	pinForms = []form{plainIngress, plainGateway}
)

func (f form) bridged() bool { return !f.gateway && f.namespace != home }

// draft is one version of the route.
type draft struct {
	notes notes
	// kept holds the annotations that are no options, by their full keys.
	kept map[string]string
	// paths identify the slots, and backends holds what each names, as [NAMESPACE/]SERVICE[,...].
	paths, backends []string
	created         time.Time
	generation      int64
}

func (d draft) clone() draft {
	d.notes = maps.Clone(d.notes)
	d.kept = maps.Clone(d.kept)
	d.backends = slices.Clone(d.backends)
	return d
}

// workload is a Service and what is behind it.
type workload struct {
	labels  string
	changes []serviceChange
	created time.Time
	ip      netip.Addr
	slice   Endpoints
	reply   Reply
}

// world is a cluster with one route. Every write goes through Admit, and a run is Decide and Stamp.
type world struct {
	*testing.T
	form
	now       time.Time
	workloads map[string]*workload
	addresses int
	// stored has generation 0 until the route is created.
	stored draft
	// bridges holds the target of each bridge.
	bridges map[string]string
	// probes is nil while runs make none.
	probes Probes
	// departures is nil unless the run is a watch that has seen a Service go.
	departures []Departure
	// unguarded is whether writes are stored without admission, as while Kyverno is away.
	unguarded bool
	stamps    int
}

// noon is when each world begins.
var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func newWorld(t *testing.T, f form) *world {
	return &world{T: t, form: f, now: noon, workloads: map[string]*workload{}, bridges: map[string]string{}}
}

func simulate(t *testing.T, forms []form, scenario func(w *world)) {
	t.Helper()
	for _, f := range forms {
		t.Run(f.name, func(t *testing.T) { scenario(newWorld(t, f)) })
	}
}

func (w *world) pass(d time.Duration) { w.now = w.now.Add(d) }

// add makes a Service, a second later, that has one ready pod and accepts connections.
func (w *world) add(name, labels string, changes ...serviceChange) {
	w.pass(time.Second)
	w.addresses++
	ip := netip.AddrFrom4([4]byte{10, 0, byte(w.addresses >> 8), byte(w.addresses)})
	w.workloads[name] = &workload{labels: labels, changes: changes, created: w.now.Truncate(time.Second), ip: ip, reply: Accepted}
	w.pods(name, 1, 0)
}

func (w *world) remove(name string) { delete(w.workloads, name) }

func (w *world) pods(name string, ready, starting int) {
	w.workloads[name].slice = Endpoints{Service: name, Ports: ",http,", Ready: ready, Starting: starting, Changed: w.now.Unix()}
}

// publish gives a Service an EndpointSlice with one endpoint.
func (w *world) publish(name, port string, conditions discoveryv1.EndpointConditions) {
	w.workloads[name].slice = FromEndpointSlice(&discoveryv1.EndpointSlice{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{discoveryv1.LabelServiceName: name}},
		Ports:      []discoveryv1.EndpointPort{{Name: &port}},
		Endpoints:  []discoveryv1.Endpoint{{Conditions: conditions}},
	})
}

func (w *world) replies(name string, reply Reply) { w.workloads[name].reply = reply }

// probe dials what the decision asks for, once a second.
func (w *world) probe(times int) {
	if w.probes == nil {
		w.probes = Probes{}
	}
	for range times {
		w.pass(time.Second)
		asked := w.decide().Probed
		for _, load := range w.workloads {
			if address := netip.AddrPortFrom(load.ip, 80); slices.Contains(asked, address) {
				w.probes[address] = w.probes[address].After(load.reply)
			}
		}
	}
}

func (w *world) catalog() Catalog {
	var services []*Service
	var endpoints []Endpoints
	for name, load := range w.workloads {
		own := func(s *corev1.Service) {
			s.Namespace = w.namespace
			s.CreationTimestamp = metav1.NewTime(load.created)
			s.Spec.ClusterIP = load.ip.String()
		}
		services = append(services, service(name, load.labels, append([]serviceChange{own}, load.changes...)...))
		endpoints = append(endpoints, load.slice)
	}
	for name, target := range w.bridges {
		leadsTo := func(s *corev1.Service) { s.Annotations = map[string]string{resolver.TargetKey(): "far/" + target} }
		services = append(services, service(name, "", asBridge, leadsTo))
	}
	catalog := consenting(services...)
	catalog.SetDepartures(w.namespace, w.departures)
	catalog.SetEndpoints(w.namespace, endpoints)
	return catalog
}

func (w *world) read(d draft) *Route {
	var object metav1.Object
	if w.gateway {
		route := httpRouteObject(d.notes, d.backends...)
		for i := range d.paths {
			route.Spec.Rules[i].Matches = []gatewayv1.HTTPRouteMatch{{Path: &gatewayv1.HTTPPathMatch{Value: &d.paths[i]}}}
		}
		object = route
	} else {
		var paths []string
		for i, path := range d.paths {
			paths = append(paths, path+">"+d.backends[i])
		}
		object = ingressObject(d.notes, paths...)
	}
	maps.Copy(object.GetAnnotations(), d.kept)
	object.SetCreationTimestamp(metav1.NewTime(d.created))
	object.SetGeneration(d.generation)
	return read(object)
}

func (w *world) route() *Route { return w.read(w.stored) }

// write stores a request as admission leaves it, unless that refuses it.
func (w *world) write(request draft) Admission {
	request = request.clone()
	var stored *Route
	if w.stored.generation > 0 {
		stored = w.route()
	}
	var admission Admission
	if !w.unguarded {
		admission = w.resolver.Admit(w.read(request), stored, w.catalog())
		if admission.Refusal != "" {
			return admission
		}
		request.take(admission)
	}
	request.created = w.stored.created
	request.generation = w.stored.generation
	if stored == nil {
		request.created = w.now
	}
	if !slices.Equal(request.backends, w.stored.backends) || !slices.Equal(request.paths, w.stored.paths) {
		request.generation++
	}
	w.stored = request
	return admission
}

func (d *draft) take(admission Admission) {
	for _, slot := range admission.Slots {
		var names []string
		for _, backend := range slot.Want {
			names = append(names, strings.TrimPrefix(backend.Namespace+"/"+backend.Name, "/"))
		}
		d.backends[slot.Slot.rule] = strings.Join(names, ",")
	}
	d.kept[resolver.StateKey()] = admission.Kept.State
	d.kept[resolver.HistoryKey()] = admission.Kept.History
}

// manifest takes each slot as PATH, which names the placeholder, or as PATH>SERVICE. With none, it has the path /.
func (w *world) manifest(n notes, slots ...string) draft {
	d := draft{notes: maps.Clone(n), kept: map[string]string{}}
	if w.namespace != home {
		d.notes["namespace"] = w.namespace
	}
	if len(slots) == 0 {
		slots = []string{"/"}
	}
	for _, slot := range slots {
		path, name, named := strings.Cut(slot, ">")
		switch {
		case !named:
			name = Placeholder
		case w.gateway && w.namespace != home:
			name = w.namespace + "/" + name
		}
		d.paths = append(d.paths, path)
		d.backends = append(d.backends, name)
	}
	return d
}

// tryApply writes a manifest as kubectl apply does, which leaves the other annotations alone.
func (w *world) tryApply(n notes, slots ...string) Admission {
	w.pass(time.Second)
	request := w.manifest(n, slots...)
	maps.Copy(request.kept, w.stored.kept)
	return w.write(request)
}

func (w *world) apply(n notes, slots ...string) {
	w.Helper()
	require.Empty(w, w.tryApply(n, slots...).Refusal)
}

// start creates the route, and has a run make its bridges.
func (w *world) start(n notes, slots ...string) {
	w.Helper()
	w.apply(n, slots...)
	w.run()
}

// inherit stores a route as an earlier release left it, with no record. Each slot is PATH>SERVICE.
func (w *world) inherit(n notes, slots ...string) {
	w.pass(time.Second)
	w.stored = w.manifest(n, slots...)
	w.stored.created = w.now
	w.stored.generation = 1
	if !w.bridged() {
		return
	}
	for i, bridge := range w.route().BridgeNames() {
		w.bridges[bridge] = w.stored.backends[i]
		w.stored.backends[i] = bridge
	}
}

func (w *world) annotate(key, text string) {
	w.Helper()
	request := w.stored.clone()
	request.kept[key] = text
	require.Empty(w, w.write(request).Refusal)
}

func (w *world) pause(d time.Duration, reason string) {
	w.annotate(resolver.PauseKey(), Pause{Until: w.now.Add(d), Reason: reason}.String())
}

// restore makes the named Services again in that order, as from a backup, and then the route.
func (w *world) restore(names ...string) {
	w.Helper()
	w.pass(24 * time.Hour)
	for _, name := range names {
		w.add(name, w.workloads[name].labels)
	}
	backup := w.stored
	w.stored = draft{}
	require.Empty(w, w.write(backup).Refusal)
}

func (w *world) decide() Decision {
	return w.resolver.Decide(w.route(), w.catalog(), Observation{Now: w.now, Probes: w.probes})
}

func (w *world) slot() SlotDecision { return w.decide().Slots[0] }

// stamp returns the request that carries a decision.
func (w *world) stamp(decision Decision) draft {
	request := w.stored.clone()
	maps.Copy(request.kept, w.resolver.Stamp(decision, Timestamp(w.now)))
	return request
}

// run is one pass of the binary. It requires that admission accepts the stamp, and that nothing is then left to write.
func (w *world) run() {
	w.Helper()
	w.pass(10 * time.Millisecond)
	decision := w.decide()
	require.Nil(w, decision.Invalid)
	w.writeBridges(decision)
	if decision.Stale() || decision.Record != nil {
		w.stamps++
		require.Empty(w, w.write(w.stamp(decision)).Refusal)
	}
	if w.unguarded {
		return
	}
	if decision.Record != nil {
		require.Equal(w, *decision.Record, w.route().Record(), "admission keeps the record")
	}
	again := w.decide()
	require.False(w, again.Stale(), "nothing is left to move: %s\n%s", wants(again), w.route().Record())
	require.Equal(w, wants(decision), wants(again), "a second run moves nothing:\n%s", w.route().Record())
	require.Nil(w, again.Record, "a second run records nothing:\n%s", w.route().Record())
}

func (w *world) writeBridges(decision Decision) {
	for _, d := range decision.Slots {
		switch {
		case d.Bridge == "":
		case len(d.Chosen) == 0:
			delete(w.bridges, d.Bridge)
		default:
			w.bridges[d.Bridge] = d.Chosen[0].Name
		}
	}
}

// reached returns the Services that the slots lead to.
func (w *world) reached() (names []string) {
	for _, backend := range w.stored.backends {
		if isBridgeName(backend) {
			backend = w.bridges[backend]
		}
		names = append(names, strings.ReplaceAll(backend, "far/", ""))
	}
	return names
}

func (w *world) isOn(names ...string) {
	w.Helper()
	require.Equal(w, names, w.reached(), w.route().Record())
}

func (w *world) runsTo(names ...string) {
	w.Helper()
	w.run()
	w.isOn(names...)
}

// neutral calls a slot by its number alone, so that one text fits every kind of route.
var neutral = strings.NewReplacer("path-", "#", "rule-", "#")

// hasHistory takes each change as WHY SLOTS: FROM -> TO, the latest first.
func (w *world) hasHistory(want ...string) {
	w.Helper()
	var got []string
	for _, move := range w.route().recordedMoves() {
		for _, change := range move.Changes {
			got = append(got, neutral.Replace(fmt.Sprintf("%s %s", change.Why, change)))
		}
	}
	require.Equal(w, want, got)
}

// explains takes the first slot's verdicts on the Services that match as NAME REASON, with a * before the chosen.
func (w *world) explains(want ...string) {
	w.Helper()
	var got []string
	for _, v := range w.resolver.Explain(w.route(), w.decide(), w.catalog())[0].Services {
		line := v.Name + " " + v.Reason
		if v.Chosen {
			line = "*" + line
		}
		got = append(got, line)
	}
	require.Equal(w, want, got)
}

// isHeld requires that a run leaves the first slot where it is, and that explain gives the reason.
func (w *world) isHeld(from, to, reason string) {
	w.Helper()
	w.run()
	require.Equal(w, from, w.reached()[0])
	require.True(w, w.slot().Held())
	note := w.resolver.Explain(w.route(), w.decide(), w.catalog())[0].Note
	require.Equal(w, fmt.Sprintf("#0: the move from %s to %s is held: %s", from, to, reason), neutral.Replace(note))
}

const (
	production = "app=web"
	preview    = "app=web preview=yes"

	isLookAlike = " is a look-alike, which gets the slot only in a rescue"
	isPreferred = " is preferred, and the move to it is held"
)

var byNewest = selecting("strategy", "newest")

// ofCluster returns the labels of a tenant cluster's Service.
func ofCluster(name string) string {
	return "app=web cluster.x-k8s.io/tenant-service-name=s cluster.x-k8s.io/tenant-service-namespace=n " + clusterLabel + "=" + name
}

// startOn creates a route that is on the one Service there is.
func (w *world) startOn(name, labels string, n notes, slots ...string) {
	w.Helper()
	w.add(name, labels)
	w.start(n, slots...)
}

// in returns the time from now as messages have it.
func (w *world) in(d time.Duration) string { return formatTime(w.now.Add(d)) }

// pinningFirst pins the first slot alone.
func (w *world) pinningFirst(service string) notes {
	if w.gateway {
		return selecting("match-pin-rule-0", service)
	}
	return selecting("match-pin-path-0", service)
}
