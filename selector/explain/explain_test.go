package explain_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/myorg/ingress-reconciler/e2e/fixture"
	"github.com/myorg/ingress-reconciler/e2e/fixture/manifest"
	"github.com/myorg/ingress-reconciler/selector/admit"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/explain"
	"github.com/myorg/ingress-reconciler/selector/route"
)

func explanations(r *route.Route, services catalog.Catalog) []explain.Explanation {
	return explain.Slots(r, fixture.Decide(r, services), services)
}

// reasons returns the verdicts for a route's first slot as NAME REASON, with a * before the chosen.
func reasons(r *route.Route, catalog catalog.Catalog) (lines []string) {
	for _, v := range explanations(r, catalog)[0].Services {
		line := v.Name + " " + v.Reason
		if v.Chosen {
			line = "*" + line
		}
		lines = append(lines, line)
	}
	return lines
}

func TestExplainDescribesEverySlot(t *testing.T) {
	object := manifest.Ingress(fixture.Selecting("match-labels-path-1", "-"), "a.io/>gone", "/fixed>a", "/aws>redirect")
	object.Spec.Rules[2].HTTP.Paths[0].Backend.Service.Port.Name = "use-annotation"
	assert.Equal(t, []explain.Explanation{
		{
			Slot: "path-0", Where: "a.io/", Port: "80", Stored: "gone", Choice: "a", Home: "a",
			Options:  []route.Setting{{Annotation: "myorg.io/backend-match-labels", Value: "app=web"}},
			Services: []explain.Verdict{{Name: "a", Chosen: true, Reason: "is the only candidate", ReadyEndpoints: new(1)}},
		},
		{
			Slot: "path-1", Where: "/fixed", Port: "80", Stored: "a", StoredExists: true, ReadyEndpoints: new(1),
			Note:     "left alone: no selector governs it",
			Options:  []route.Setting{{Annotation: "myorg.io/backend-match-labels-path-1", Value: "-"}},
			Services: []explain.Verdict{},
		},
		{Slot: "path-2", Where: "/aws", Note: "never rewritten: AWS action redirect", Options: []route.Setting{}, Services: []explain.Verdict{}},
	}, explanations(fixture.Read(object), fixture.WithReady(fixture.CatalogOf(fixture.Web("a")), "a")))
}

func TestEachServiceGetsItsReason(t *testing.T) {
	two := fixture.CatalogOf(fixture.Web("a"), fixture.Web("b"))
	spread := fixture.Selecting("strategy", "round-robin")
	tracks := fixture.CatalogOf(fixture.Service("a", "app=web track=stable"), fixture.Web("b"))
	for name, c := range map[string]struct {
		r       *route.Route
		catalog catalog.Catalog
		want    []string
	}{
		"no strategy": {fixture.Ingress(fixture.Selecting(), "/>a"), two, []string{"*a is in use", "b has another kind of name than home (a), and gets the slot only in a rescue"}},
		"a strategy": {fixture.Ingress(fixture.Selecting("strategy", "first"), "/>a"), two,
			[]string{"*a wins by strategy first", "b loses to a by strategy first"}},
		"a name": {fixture.Ingress(fixture.Selecting("match-name", "b"), "/>a"), two, []string{"a is not named b", "*b is the only candidate"}},
		"a pin": {fixture.Ingress(fixture.Selecting("match-pin", "b"), "/>a"), two,
			[]string{"a would be chosen without the pin", "*b is pinned"}},
		"unique": {fixture.Ingress(fixture.Selecting("strategy", "unique"), "/>a"), two, []string{
			"a is one of several candidates, and the strategy is unique", "b is one of several candidates, and the strategy is unique"}},
		"readiness": {fixture.Ingress(fixture.Selecting("match-endpoints", "ready"), "/>a"), fixture.WithReady(fixture.CatalogOf(fixture.Web("a"), fixture.Web("b")), "b"),
			[]string{"a is not ready", "*b is the only candidate that is ready"}},
		"no candidates": {fixture.Ingress(fixture.Selecting(), "/>a"),
			fixture.CatalogOf(fixture.Web("a", fixture.Terminating), fixture.Web("b", fixture.AsBridge), fixture.Web("cm-acme-http-solver-x")),
			[]string{"a is being deleted", "b carries the bridge label", "cm-acme-http-solver-x is cert-manager's solver"}},
		"ports": {fixture.Ingress(fixture.Selecting(), "/>a"),
			fixture.CatalogOf(fixture.Web("a", fixture.WithPorts()), fixture.Web("b", fixture.WithPorts(
				corev1.ServicePort{Port: 81}, corev1.ServicePort{Name: "tls", Port: 443}, corev1.ServicePort{Port: 80, Protocol: "UDP"}))),
			[]string{"a does not expose port 80: it has none", "b does not expose port 80: it has 81, tls:443, ports that are not TCP"}},
		"a bridge": {fixture.Ingress(spread, "/>a"), fixture.CatalogOf(fixture.Web("a"), fixture.Web("b", fixture.External), fixture.Web("c", fixture.Headless)), []string{
			"*a gets an equal share", "b is an ExternalName Service, which cannot share a bridge", "c is headless, and so cannot be bridged"}},
		"a taken bridge": {fixture.Ingress(spread, "/>a"), fixture.CatalogOf(fixture.Web("a"), fixture.Service(fixture.RootBridge, "")),
			[]string{"a is a candidate, and the bridge's name is taken", fixture.RootBridge + " fails app=web: it has no label app"}},
		"weights": {fixture.HTTPRoute(fixture.Selecting("strategy", "weighted", "weights", "track=stable:90"), "a"), tracks,
			[]string{"*a gets weight 90 by track=stable", "b satisfies no entry of the weights"}},
		"only weights of 0": {fixture.HTTPRoute(fixture.Selecting("strategy", "weighted", "weights", "track=stable:0"), "a"), tracks,
			[]string{"a is a candidate, and none has a weight above 0", "b satisfies no entry of the weights"}},
		"an unrelated Service that is stored": {fixture.Ingress(fixture.Selecting(), "/>db"),
			fixture.CatalogOf(fixture.Web("a"), fixture.Service("db", "app=database"), fixture.Service("queue", "app=queue")),
			[]string{"*a is the only candidate", "db fails app=web: it has app=database"}},
		"a namespace without consent": {fixture.HTTPRoute(fixture.Selecting("namespace", "far"), "a"), fixture.CatalogOf(fixture.Web("a", fixture.InNamespace("far"))), nil},
	} {
		assert.Equal(t, c.want, reasons(c.r, c.catalog), name)
	}
}

func TestTheSeventeenthCandidateIsToldTheLimit(t *testing.T) {
	catalog := fixture.CatalogOf(fixture.ManyWebs(17)...)
	assert.Equal(t, "web-16 comes after the 16 names that a rule holds",
		reasons(fixture.HTTPRoute(fixture.Selecting("strategy", "round-robin"), "a"), catalog)[16])
	assert.Equal(t, "web-16 is no successor, and gets the slot only in a rescue",
		reasons(fixture.HTTPRoute(fixture.Selecting("match-endpoints", "ready"), "a"), catalog)[16])
}

func TestExplainSaysWhyThereIsNoChoice(t *testing.T) {
	for want, n := range map[string]fixture.Notes{
		"left alone: the route has no selector":        nil,
		"left alone while the annotations are invalid": fixture.Selecting("strategy", "best"),
		fixture.AboutWeb + fixture.NoService:           fixture.Selecting(),
	} {
		r := fixture.Ingress(n, "/>a")
		e := explain.Slots(r, admit.Request(r, nil, nil).Decision, nil)[0]
		assert.Equal(t, want, e.Note)
		assert.Empty(t, e.Choice)
	}
}

func TestEachCandidateIsToldHowItStandsToHome(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("web-1", "app=web build=1", fixture.Selecting())
		w.Add("pr-7", fixture.Preview)
		w.Add("web-2", "app=web build=2")
		w.Add("web-standby", "app=web build=1")
		const otherLabels = "pr-7 has other labels than home (preview=yes, no build)"
		const otherName = "web-standby has another kind of name than home (web-*), and gets the slot only in a rescue"
		w.Explains(otherLabels, "*web-1 is in use", "web-2 is no successor, and gets the slot only in a rescue", otherName)

		w.Pods("web-1", 0, 0)
		w.Explains(otherLabels, "web-1 is not ready", "*web-2 is the closest to home", otherName)
		w.RunsTo("web-2")
		w.Recovers("web-1")
		w.Explains(otherLabels, "*web-1 is home", "web-2 is no successor, and gets the slot only in a rescue", otherName)

		w.Remove("web-1")
		w.Remove("web-2")
		w.Remove("web-standby")
		w.RunsTo("pr-7")
		w.Add("web-standby", "app=web build=1")
		w.Explains(otherLabels, "*web-standby is closer to home than pr-7")
	})
}

func TestAdmissionLeavesAPlannedMoveToARun(t *testing.T) {
	w := fixture.NewWorld(t, fixture.PlainIngress)
	secondReason := func() string {
		admission := admit.Request(w.Route(), w.Route(), w.Catalog())
		return explain.Slots(w.Route(), admission.Decision, w.Catalog())[0].Services[1].Reason
	}
	w.StartOn("web-1", fixture.Production, fixture.Selecting())
	w.Add("web-2", fixture.Production)
	assert.Equal(t, "is a successor, which a run may move the slot to", secondReason())

	w.RunsTo("web-2")
	w.Pods("web-2", 0, 0)
	w.RunsTo("web-1")
	w.Recovers("web-2")
	w.Workloads["web-2"].Labels = "app=web team=shop"
	assert.Equal(t, "is home, which a run may move the slot back to", secondReason())
}

func TestACanaryIsExplainedByTheNameThatItWasWrittenWith(t *testing.T) {
	w := fixture.NewWorld(t, fixture.PlainIngress)
	w.Add("canary", fixture.Preview)
	w.StartOn("web", fixture.Production, fixture.Selecting(), "/beta>canary", "/")
	w.Explains("*canary is in use", "web is not the Service that the slot names")
}

func TestASlotAwayFromHomeNamesItAndTheLabelsThatDiffer(t *testing.T) {
	w := fixture.NewWorld(t, fixture.PlainIngress)
	w.StartOn("web-1", fixture.Production, fixture.Selecting())
	w.Add("pr-7", fixture.Preview)
	w.Remove("web-1")
	w.RunsTo("pr-7")
	e := explanations(w.Route(), w.Catalog())[0]
	assert.Equal(t, "web-1", e.Home)
	assert.Contains(t, e.Note, "Service pr-7 has other labels than its home web-1 (preview=yes)")
}
