package explain_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/e2e/fixture"
)

func TestTheThreeClosestMissesAreShownInOrder(t *testing.T) {
	catalog := fixture.CatalogOf(fixture.Service("a", "app=database"), fixture.Service("b", "app=wbe"), fixture.Service("c", "apps=web"), fixture.Service("d", "app=Web"))
	assert.Equal(t, []string{
		"d fails app=web: it has app=Web (the letter case differs)",
		"b fails app=web: it has app=wbe (a misspelling?)",
		"c fails app=web: it has apps=web (a misspelling?)",
	}, reasons(fixture.Ingress(fixture.Selecting(), "/>x"), catalog))
}
