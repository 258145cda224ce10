package catalog_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/e2e/fixture"
	"github.com/myorg/ingress-reconciler/e2e/fixture/manifest"
	"github.com/myorg/ingress-reconciler/selector/catalog"
)

func TestServicesThatCannotServeAreNoCandidates(t *testing.T) {
	good := fixture.Web("good", fixture.Headless)
	services := fixture.CatalogOf(good, fixture.Service("db", "app=db"), fixture.Web("leaving", fixture.Terminating), fixture.Web("bridge", fixture.AsBridge),
		fixture.Web("cm-acme-http-solver-x"), fixture.Web("other-port", fixture.OnPort81))
	assert.Equal(t, []*catalog.Service{good}, fixture.DecideFirst(t, fixture.Ingress(fixture.Selecting(), "/>a"), services).Candidates)
}

func TestSlotsWithOneSelectorDoNotShareCandidatesAcrossNamesOrPorts(t *testing.T) {
	object := manifest.Ingress(fixture.Selecting("match-name-path-1", "b*"), "/>x", "/name>x", "/port>x", "/again>x")
	object.Spec.Rules[2].HTTP.Paths[0].Backend.Service.Port.Number = 81
	decision := fixture.Decide(fixture.Read(object), fixture.CatalogOf(fixture.Web("a"), fixture.Web("b1"), fixture.Web("c", fixture.OnPort81)))
	assert.Equal(t, []string{"path-0=a", "path-1=b1", "path-2=c", "path-3=a"}, fixture.Wants(decision))
}

func TestNoMatchGivesTheCauseAndTheCure(t *testing.T) {
	bridged := fixture.Selecting("strategy", "round-robin")
	for _, c := range []struct {
		notes    fixture.Notes
		services []*catalog.Service
		want     string
	}{
		{fixture.Selecting(), []*catalog.Service{fixture.Web("a", fixture.Terminating)}, fixture.NoService},
		{fixture.Selecting("on-no-match", "wait"), nil, "matches no Service yet"},
		{fixture.Selecting(), []*catalog.Service{fixture.Web("a", fixture.OnPort81), fixture.Web("b", fixture.Terminating)},
			"matches no Service that exposes port 80: correct the port of the backend or of the Service"},
		{fixture.Selecting("match-name", "b*"), []*catalog.Service{fixture.Web("a")},
			"matches no Service that is named b* and exposes port 80: correct the name or the port"},
		{fixture.Selecting("strategy", "unique"), fixture.ManyWebs(2),
			"matches 2 Services, and strategy unique needs exactly one: narrow the selector, or remove the other Services"},
		{bridged, []*catalog.Service{fixture.Web("a", fixture.Headless)}, "matches only headless Services, which cannot be bridged: give one a cluster IP"},
		{bridged, []*catalog.Service{fixture.Web("a", fixture.External), fixture.Web("b", fixture.External)},
			"matches 2 ExternalName Services, and a bridge can carry only one: narrow the selector"},
	} {
		d := fixture.DecideFirst(t, fixture.Ingress(c.notes, "/>stored"), fixture.CatalogOf(c.services...))
		assert.Equal(t, fixture.AboutWeb+c.want, d.NoMatch)
		assert.Empty(t, d.Chosen, c.want)
		assert.Equal(t, "stored", d.Want.String(), c.want)
	}
}
