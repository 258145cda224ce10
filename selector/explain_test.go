package selector

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
)

// reasons returns the verdicts for a route's first slot as NAME REASON, with a * before the chosen.
func reasons(route *Route, catalog Catalog) (lines []string) {
	for _, v := range explain(route, catalog)[0].Services {
		line := v.Name + " " + v.Reason
		if v.Chosen {
			line = "*" + line
		}
		lines = append(lines, line)
	}
	return lines
}

func TestExplainDescribesEverySlot(t *testing.T) {
	object := ingressObject(selecting("match-labels-path-1", "-"), "a.io/>gone", "/fixed>a", "/aws>redirect")
	object.Spec.Rules[2].HTTP.Paths[0].Backend.Service.Port.Name = "use-annotation"
	assert.Equal(t, []Explanation{
		{
			Slot: "path-0", Where: "a.io/", Port: "80", Stored: "gone", Choice: "a",
			Options:  []Setting{{"myorg.io/backend-match-labels", "app=web"}},
			Services: []Verdict{{Name: "a", Chosen: true, Reason: "is the only candidate", ReadyEndpoints: new(1)}},
		},
		{
			Slot: "path-1", Where: "/fixed", Port: "80", Stored: "a", StoredExists: true, ReadyEndpoints: new(1),
			Note:     "left alone: no selector governs it",
			Options:  []Setting{{"myorg.io/backend-match-labels-path-1", "-"}},
			Services: []Verdict{},
		},
		{Slot: "path-2", Where: "/aws", Note: "never rewritten: AWS action redirect", Options: []Setting{}, Services: []Verdict{}},
	}, explain(read(object), withReady(catalogOf(web("a")), "a")))
}

func TestExplainSaysWhyThereIsNoChoice(t *testing.T) {
	for want, n := range map[string]notes{
		"left alone: the route has no selector":        nil,
		"left alone while the annotations are invalid": selecting("strategy", "best"),
		aboutWeb + noService:                           selecting(),
	} {
		route := ingress(n, "/>a")
		e := resolver.Explain(route, resolver.Admit(route, nil, nil).Decision, nil)[0]
		assert.Equal(t, want, e.Note)
		assert.Empty(t, e.Choice)
	}
}

func TestEachServiceGetsItsReason(t *testing.T) {
	two := catalogOf(web("a"), web("b"))
	spread := selecting("strategy", "round-robin")
	tracks := catalogOf(service("a", "app=web track=stable"), web("b"))
	for name, c := range map[string]struct {
		route   *Route
		catalog Catalog
		want    []string
	}{
		"no strategy": {ingress(selecting(), "/>a"), two, []string{"*a is in use", "b is a look-alike, which gets the slot only in a rescue"}},
		"a strategy": {ingress(selecting("strategy", "first"), "/>a"), two,
			[]string{"*a wins by strategy first", "b loses to a by strategy first"}},
		"a name": {ingress(selecting("match-name", "b"), "/>a"), two, []string{"a is not named b", "*b is the only candidate"}},
		"a pin": {ingress(selecting("match-pin", "b"), "/>a"), two,
			[]string{"a would be chosen without the pin", "*b is pinned"}},
		"unique": {ingress(selecting("strategy", "unique"), "/>a"), two, []string{
			"a is one of several candidates, and the strategy is unique", "b is one of several candidates, and the strategy is unique"}},
		"readiness": {ingress(selecting("match-endpoints", "ready"), "/>a"), withReady(catalogOf(web("a"), web("b")), "b"),
			[]string{"a is not ready", "*b is the only candidate that is ready"}},
		"no candidates": {ingress(selecting(), "/>a"),
			catalogOf(web("a", terminating), web("b", asBridge), web("cm-acme-http-solver-x")),
			[]string{"a is being deleted", "b carries the bridge label", "cm-acme-http-solver-x is cert-manager's solver"}},
		"ports": {ingress(selecting(), "/>a"),
			catalogOf(web("a", withPorts()), web("b", withPorts(
				corev1.ServicePort{Port: 81}, corev1.ServicePort{Name: "tls", Port: 443}, corev1.ServicePort{Port: 80, Protocol: "UDP"}))),
			[]string{"a does not expose port 80: it has none", "b does not expose port 80: it has 81, tls:443, ports that are not TCP"}},
		"a bridge": {ingress(spread, "/>a"), catalogOf(web("a"), web("b", external), web("c", headless)), []string{
			"*a gets an equal share", "b is an ExternalName Service, which cannot share a bridge", "c is headless, and so cannot be bridged"}},
		"a taken bridge": {ingress(spread, "/>a"), catalogOf(web("a"), service(rootBridge, "")),
			[]string{"a is a candidate, and the bridge's name is taken", rootBridge + " fails app=web: it has no label app"}},
		"weights": {httpRoute(selecting("strategy", "weighted", "weights", "track=stable:90"), "a"), tracks,
			[]string{"*a gets weight 90 by track=stable", "b satisfies no entry of the weights"}},
		"only weights of 0": {httpRoute(selecting("strategy", "weighted", "weights", "track=stable:0"), "a"), tracks,
			[]string{"a is a candidate, and none has a weight above 0", "b satisfies no entry of the weights"}},
		"an unrelated Service that is stored": {ingress(selecting(), "/>db"),
			catalogOf(web("a"), service("db", "app=database"), service("queue", "app=queue")),
			[]string{"*a is the only candidate", "db fails app=web: it has app=database"}},
		"a namespace without consent": {httpRoute(selecting("namespace", "far"), "a"), catalogOf(web("a", inNamespace("far"))), nil},
	} {
		assert.Equal(t, c.want, reasons(c.route, c.catalog), name)
	}
}

func TestTheSeventeenthCandidateIsToldTheLimit(t *testing.T) {
	catalog := catalogOf(manyWebs(17)...)
	assert.Equal(t, "web-16 comes after the 16 names that a rule holds",
		reasons(httpRoute(selecting("strategy", "round-robin"), "a"), catalog)[16])
	assert.Equal(t, "web-16 is a look-alike, which gets the slot only in a rescue",
		reasons(httpRoute(selecting("match-endpoints", "ready"), "a"), catalog)[16])
}

func TestTheThreeClosestMissesAreShownInOrder(t *testing.T) {
	catalog := catalogOf(service("a", "app=database"), service("b", "app=wbe"), service("c", "apps=web"), service("d", "app=Web"))
	assert.Equal(t, []string{
		"d fails app=web: it has app=Web (the letter case differs)",
		"b fails app=web: it has app=wbe (a misspelling?)",
		"c fails app=web: it has apps=web (a misspelling?)",
	}, reasons(ingress(selecting(), "/>x"), catalog))
}
