package record_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/e2e/fixture"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/record"
	"github.com/myorg/ingress-reconciler/selector/route"
)

var group = route.GroupKey{Selector: "0123456789", Options: "abcdef"}

const homeLine = "0123456789 abcdef web-1 2030-01-01T12:00:00Z web-* app=web,example.com/build=*,empty="

func TestHomesAreReadAsTheyWereWritten(t *testing.T) {
	for text, want := range map[string]record.Home{
		homeLine: {
			Service: "web-1", Created: "2030-01-01T12:00:00Z",
			Shape: catalog.Shape{Name: "web-*", Labels: []string{"app=web", "example.com/build=*", "empty="}},
		},
		"0123456789 abcdef a3f9 - - -": {Service: "a3f9", Created: "-"},
	} {
		homes := record.ParseHomes(text)
		assert.Equal(t, want, homes.Of(group))
		assert.Equal(t, text, homes.String())
		assert.Zero(t, homes.Of(route.GroupKey{Selector: group.Selector, Options: "000000"}))
	}
}

func TestADamagedHomeLineCostsNoOtherLine(t *testing.T) {
	for _, damaged := range []string{
		"", "noise", homeLine[:30], homeLine + " more", " " + homeLine, homeLine + "\r", homeLine + "{{x}}", strings.ToUpper(homeLine),
	} {
		assert.Equal(t, homeLine, record.ParseHomes(damaged+"\n"+homeLine).String(), damaged)
	}
}

func TestAHomeThatIsEmptyOrTooLargeIsNotWritten(t *testing.T) {
	large := record.Home{Service: "web", Created: "-", Shape: catalog.Shape{Labels: []string{strings.Repeat("a", route.MaxHomeBytes/2)}}}
	homes := append(record.ParseHomes(homeLine), record.GroupHome{Group: group}, record.GroupHome{Group: group, Home: large})
	assert.Equal(t, homeLine, homes.String())
}

func TestHomeIsKnownByItsNameAndCreationTime(t *testing.T) {
	home := record.NewHome(fixture.Web("web", fixture.CreatedAt(1)), catalog.Shape{})
	assert.True(t, home.Is(fixture.Service("web", "other=labels", fixture.CreatedAt(1))))
	assert.False(t, home.Is(fixture.Web("web", fixture.CreatedAt(2))))
	assert.False(t, home.Is(fixture.Web("other", fixture.CreatedAt(1))))
	assert.False(t, home.Is(nil))
}
