package admit_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/myorg/ingress-reconciler/e2e/fixture"
	"github.com/myorg/ingress-reconciler/selector/admit"
	"github.com/myorg/ingress-reconciler/selector/catalog"
)

// withLabels returns a match that has so many labels.
func withLabels(name string, count int) *catalog.Service {
	return fixture.Web(name, func(s *corev1.Service) {
		for i := range count - 1 {
			s.Labels[fmt.Sprint("label-", i)] = "yes"
		}
	})
}

func TestAdmissionComparesShapesOnlyWithinItsLimits(t *testing.T) {
	for name, c := range map[string]struct{ within, over []*catalog.Service }{
		"the labels of one Service": {[]*catalog.Service{fixture.Web("web-00"), withLabels("z", 64)}, []*catalog.Service{fixture.Web("web-00"), withLabels("z", 65)}},
		"all candidates and labels": {fixture.ManyWebs(512), fixture.ManyWebs(513)},
	} {
		t.Run(name, func(t *testing.T) {
			request := fixture.Ingress(fixture.Selecting(), "/>placeholder")
			within := admit.Request(request, nil, fixture.CatalogOf(c.within...))
			assert.Equal(t, []string{"path-0=web-00"}, fixture.Wants(within.Decision))
			assert.Contains(t, within.Kept.Home, " web-00 ")

			services := fixture.CatalogOf(c.over...)
			want := fmt.Sprintf("matches %d Services, and none was chosen: write the name of one in the backend, or narrow the selector", len(c.over))
			assert.Equal(t, fixture.AboutWeb+want, admit.Request(request, nil, services).Refusal)

			named := admit.Request(fixture.Ingress(fixture.Selecting(), "/>web-00"), nil, services)
			assert.Empty(t, named.Refusal)
			assert.Equal(t, []string{"path-0=web-00"}, fixture.Wants(named.Decision))
			assert.Empty(t, named.Kept.Home)

			stored := fixture.Ingress(fixture.Selecting(), "/>gone")
			kept := admit.Request(request, stored, services)
			assert.Empty(t, kept.Refusal)
			assert.Equal(t, []string{"path-0=gone"}, fixture.Wants(kept.Decision))
			assert.Equal(t, []string{"path-0=web-00"}, fixture.Wants(fixture.Decide(stored, services)), "the binary has no such limit")
		})
	}
}

func TestTheClassicPoliciesLeaveHomeAndAChoiceAmongSeveralToTheBinary(t *testing.T) {
	w := fixture.NewWorld(t, fixture.ClassicIngress)
	w.Add("web-1", fixture.Production)
	w.Apply(fixture.Selecting())
	assert.Empty(t, w.Route().Record.Home)
	w.Run()
	written := w.Route().Record.Home
	assert.Contains(t, written, " web-1 ")

	w.Add("a-preview", fixture.Preview)
	w.Add("web-2", fixture.Production)
	w.Remove("web-1")
	w.Apply(fixture.Selecting())
	w.IsOn("web-1")
	assert.Equal(t, written, w.Route().Record.Home)
	w.RunsTo("web-2")
}

func TestANewRouteBetweenTwoInstancesIsRefusedUnlessItNamesOneOrIsClassic(t *testing.T) {
	fixture.Simulate(t, fixture.DirectForms, func(w *fixture.World) {
		w.Add("web-1", "app=web instance=prod")
		w.Add("pr-7-web", "app=web instance=pr-7")
		refusal := w.TryApply(fixture.Selecting()).Refusal
		if w.Form == fixture.ClassicIngress {
			w.IsOn("pr-7-web")
			return
		}
		assert.Contains(w, refusal, "matches Services that differ in the labels instance: write the name of one in the backend, or narrow the selector")
		w.Apply(fixture.Selecting(), "/>web-1")
		w.RunsTo("web-1")
	})
}

func TestAdmissionWritesHomeForARouteThatIsAnnotatedInPlace(t *testing.T) {
	services := fixture.CatalogOf(fixture.Web("a"), fixture.Service("b", fixture.Preview))
	got := admit.Request(fixture.Ingress(fixture.Selecting(), "/>b"), fixture.Ingress(nil, "/>b"), services)
	assert.Equal(t, []string{"path-0=b"}, fixture.Wants(got.Decision))
	assert.Equal(t, got.Slots[0].Group.String()+" b - b app=web,preview=yes", got.Kept.Home)
}
