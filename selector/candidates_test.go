package selector

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEachStrategyPicksItsService(t *testing.T) {
	// Of two Services of the same age, the one in use wins, or else the lower name.
	catalog := catalogOf(
		web("a", createdAt(2)), web("b", createdAt(3)), web("c", createdAt(3)), web("d", createdAt(1)), web("e", createdAt(1)))
	for strategy, want := range map[string]string{
		"first": "a", "newest": "b", "oldest": "e", "sticky": "e", "round-robin": "a:1,b:1,c:1,d:1,e:1",
	} {
		d := decideFirst(t, httpRoute(selecting("strategy", strategy), "e"), catalog)
		assert.Equal(t, want, d.Want.String(), strategy)
	}
}

func TestServicesThatCannotServeAreNoCandidates(t *testing.T) {
	good := web("good", headless)
	catalog := catalogOf(good, service("db", "app=db"), web("leaving", terminating), web("bridge", asBridge),
		web("cm-acme-http-solver-x"), web("other-port", onPort81))
	assert.Equal(t, []*Service{good}, decideFirst(t, ingress(selecting(), "/>a"), catalog).Candidates)
}

func TestSlotsWithOneSelectorDoNotShareCandidatesAcrossNamesOrPorts(t *testing.T) {
	object := ingressObject(selecting("match-name-path-1", "b*"), "/>x", "/name>x", "/port>x", "/again>x")
	object.Spec.Rules[2].HTTP.Paths[0].Backend.Service.Port.Number = 81
	decision := decide(read(object), catalogOf(web("a"), web("b1"), web("c", onPort81)))
	assert.Equal(t, []string{"path-0=a", "path-1=b1", "path-2=c", "path-3=a"}, wants(decision))
}

func TestNoMatchGivesTheCauseAndTheCure(t *testing.T) {
	bridged := selecting("strategy", "round-robin")
	for _, c := range []struct {
		notes    notes
		services []*Service
		want     string
	}{
		{selecting(), []*Service{web("a", terminating)}, noService},
		{selecting("on-no-match", "wait"), nil, "matches no Service yet"},
		{selecting(), []*Service{web("a", onPort81), web("b", terminating)},
			"matches no Service that exposes port 80: correct the port of the backend or of the Service"},
		{selecting("match-name", "b*"), []*Service{web("a")},
			"matches no Service that is named b* and exposes port 80: correct the name or the port"},
		{selecting("strategy", "unique"), manyWebs(2),
			"matches 2 Services, and strategy unique needs exactly one: narrow the selector, or remove the other Services"},
		{bridged, []*Service{web("a", headless)}, "matches only headless Services, which cannot be bridged: give one a cluster IP"},
		{bridged, []*Service{web("a", external), web("b", external)},
			"matches 2 ExternalName Services, and a bridge can carry only one: narrow the selector"},
	} {
		d := decideFirst(t, ingress(c.notes, "/>stored"), catalogOf(c.services...))
		assert.Equal(t, aboutWeb+c.want, d.NoMatch)
		assert.Empty(t, d.Chosen, c.want)
		assert.Equal(t, "stored", d.Want.String(), c.want)
	}
}

func TestOnlyABridgeTakesMoreThanSixteenServices(t *testing.T) {
	spread := selecting("strategy", "round-robin")
	services := manyWebs(17)
	assert.Equal(t, services, decideFirst(t, ingress(spread, "/>a"), catalogOf(services...)).Chosen)
	assert.Equal(t, services[:16], decideFirst(t, httpRoute(spread, "a"), catalogOf(services...)).Chosen)
}
