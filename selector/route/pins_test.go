package route

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/fixture/manifest"
)

// pinsAfter returns the pin that each governed slot of a request gets.
func pinsAfter(t *testing.T, request, stored *Route) (services []string) {
	t.Helper()
	slots, invalid := request.Governed(stored)
	require.Nil(t, invalid)
	for _, slot := range slots {
		services = append(services, slot.Options.Pin)
	}
	return services
}

func TestPinsAreReadWithoutTheirDamagedLines(t *testing.T) {
	const whole = "path-0 a\ndefault b 0123456789 abcdef"
	pins := parsePins("path-1\npath-2 Web\npath-3 a 012\n\n" + whole + "\n?")
	assert.Equal(t, Pins{{"path-0", "a", ""}, {"default", "b", "0123456789 abcdef"}}, pins)
	assert.Equal(t, whole, pins.String())
	assert.Zero(t, pins.Of("path-1"))

	assert.Len(t, parsePins(strings.Repeat("path-0 a\n", MaxSlots+1)), MaxSlots)
	assert.Empty(t, parsePins(whole+strings.Repeat("\n", maxPinsBytes)))
}

func TestPinsCountOnlyOnAnAnnotatedRouteUnderTheCELPolicies(t *testing.T) {
	object := manifest.Ingress(manifest.Selecting(), "/>a")
	object.Annotations[config.PinsKey()] = "path-0 a"
	assert.Len(t, config.FromObject(object).Pins, 1)
	assert.Empty(t, classic.FromObject(object).Pins)
	delete(object.Annotations, config.Key("match-labels"))
	assert.Empty(t, config.FromObject(object).Pins)
}

func TestOnlyACreateAndTheCommandsBringPins(t *testing.T) {
	stored := ingress(manifest.Selecting(), "/>a")
	stored.Pins = Pins{{Slot: "path-0", Service: "a"}}
	request := ingress(manifest.Selecting(), "/>a")
	request.Pins = Pins{{Slot: "path-0", Service: "b"}}
	assert.Equal(t, []string{"b"}, pinsAfter(t, request, nil))
	assert.Equal(t, []string{"a"}, pinsAfter(t, request, stored))
	request.Writer = PinManager
	assert.Equal(t, []string{"b"}, pinsAfter(t, request, stored))
	request.Pins = nil
	assert.Equal(t, []string{""}, pinsAfter(t, request, stored))
}

func TestAPinOfACommandComesBeforeThatOfAUserInItsOwnSlotOnly(t *testing.T) {
	stored := ingress(manifest.Selecting("match-pin", "written"), "/>a", "/1>a", "/2>a")
	stored.Pins = Pins{{Slot: "path-1", Service: "commanded"}}
	assert.Equal(t, []string{"written", "commanded", "written"}, pinsAfter(t, stored, stored))
}
