package selector_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/e2e/fixture"
	"github.com/myorg/ingress-reconciler/selector/catalog"
)

func TestAPinOverridesTheChoiceEvenIfItIsOfNoUse(t *testing.T) {
	services := fixture.WithReady(fixture.CatalogOf(fixture.Web("a"), fixture.Service("up", ""), fixture.Service("down", ""), fixture.Service("other-port", "", fixture.OnPort81)), "a", "up")
	for name, c := range map[string]struct{ noMatch, unready string }{
		"up":         {},
		"down":       {unready: "path-0: Service down in namespace shop has no ready endpoint for port 80: check its pods and its targetPort"},
		"gone":       {noMatch: "path-0: it is pinned to Service gone, which does not exist: pin another, or unpin it"},
		"other-port": {noMatch: "path-0: it is pinned to Service other-port, which does not expose port 80: pin another, or unpin it"},
	} {
		d := fixture.DecideFirst(t, fixture.Ingress(fixture.Selecting("match-pin", name, "match-endpoints", "ready"), "/>a"), services)
		assert.Equal(t, name, d.Want.String())
		assert.Equal(t, c.noMatch, d.NoMatch)
		assert.Equal(t, c.unready, d.Unready)
		assert.Equal(t, []*catalog.Service{services.Service(fixture.Namespace, "a")}, d.Chosen, "the choice stays")
	}
}

func TestTheDestinationIsKnownAtEachStepOfARollout(t *testing.T) {
	w := fixture.NewWorld(t, fixture.PlainIngress)
	w.StartOn("web-1", fixture.Production, fixture.Selecting())
	w.Pods("web-1", 3, 0)
	assert.Nil(t, w.Slot().Destination())
	w.Add("web-2", fixture.Production)
	for _, ready := range []int{0, 1, 3} {
		w.Pods("web-2", ready, 3-ready)
		assert.Equal(t, "web-2", w.Slot().Destination().Name, "with %d ready", ready)
	}
	w.Pin("web-1")
	assert.Nil(t, w.Slot().Destination())
}

func TestAServiceWithOtherLabelsThanHomeIsReportedWithThem(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("web-1", "app=web team=shop", fixture.Selecting())
		w.Add("twin", "app=web team=shop chart=web")
		w.Add("pr-7", fixture.Preview)
		w.Remove("web-1")
		w.RunsTo("twin")
		assert.Empty(w, w.Slot().AwayFromHome(), "only the name differs")

		w.Remove("twin")
		const want = "#0: Service pr-7 has other labels than its home web-1 (preview=yes, no team): " +
			"if that is meant, edit the selector, which resets home"
		assert.Equal(w, want, fixture.Neutral.Replace(w.Slot().AwayFromHome()), "at the move")
		w.RunsTo("pr-7")
		assert.Equal(w, want, fixture.Neutral.Replace(w.Slot().AwayFromHome()), "after it")
	})
}

func TestAnUnreadySlotNamesAReadyMatchThatItMayNotUse(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("web-1", fixture.Production, fixture.Selecting())
		w.Add("pr-7", fixture.Preview)
		w.Pods("web-1", 0, 0)
		w.RunsTo("web-1")
		unready := "#0: Service web-1 in namespace " + w.Namespace + " has no ready endpoint for port 80: check its pods and its targetPort"
		const cure = ". pr-7 is ready, but has other labels: to let the route use every match, set myorg.io/backend-strategy"
		assert.Equal(w, unready+cure, fixture.Neutral.Replace(w.Slot().Unready))

		w.Pods("pr-7", 0, 0)
		assert.Equal(w, unready, fixture.Neutral.Replace(w.Slot().Unready))

		w.Pods("pr-7", 1, 0)
		w.Apply(fixture.Selecting("strategy", "sticky"))
		w.RunsTo("pr-7")
	})
}
