package record_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/fixture"
	"github.com/myorg/ingress-reconciler/selector/record"
	"github.com/myorg/ingress-reconciler/selector/route"
)

func TestAFormat3LineKeepsItsClusterFailuresAndHolds(t *testing.T) {
	const kept = "failed=prod/2030-01-01T12:00:00Z/2 hold=next/2030-01-01T12:05:00Z"
	state := record.ParseState("0123456789 abcdef blue preview 2030-01-01T12:00:03Z l6fa61133c98f " +
		"back=prod/2030-01-01T12:00:01Z/t0e9fdd38d848 back=older/2030-01-01T11:00:00Z/t0e9fdd38d848 " + kept + " slots=2")
	line := state.Of(group)
	assert.Equal(t, "prod", line.WayBack)
	assert.Equal(t, []record.Failure{{Service: "prod", Last: fixture.Noon, Count: 2}}, line.Failures)
	assert.Equal(t, []record.Hold{{Service: "next", Until: fixture.Noon.Add(5 * time.Minute)}}, line.Holds)
	assert.Equal(t, "blue", state.ClusterOf(group.Selector))
	assert.Equal(t, "0123456789 abcdef blue preview - - "+kept, state.String())
}

func TestALineRemembersOnlyTheLatestFailuresAndHolds(t *testing.T) {
	var line record.Line
	for _, name := range []string{"a", "b", "c", "d", "b", "e"} {
		line.SetFailure(record.Failure{Service: name})
		line.SetHold(record.Hold{Service: name})
	}
	assert.Equal(t, []record.Failure{{Service: "c"}, {Service: "d"}, {Service: "b"}, {Service: "e"}}, line.Failures)
	assert.Equal(t, []record.Hold{{Service: "c"}, {Service: "d"}, {Service: "b"}, {Service: "e"}}, line.Holds)
}

func TestTheLargestStateKeepsEveryLine(t *testing.T) {
	long := strings.Repeat("x", 62)
	var full record.State
	for i := range route.MaxSlots {
		line := record.Line{Group: route.GroupKey{Selector: fmt.Sprintf("%010d", i), Options: "abcdef"}, Cluster: long + "x", Service: long + "x"}
		for n := range 4 {
			line.SetFailure(record.Failure{Service: fmt.Sprint(long, n), Last: fixture.Noon, Count: 1})
			line.SetHold(record.Hold{Service: fmt.Sprint(long, n), Until: fixture.Noon})
		}
		full = append(full, line)
	}
	text := full.String()
	assert.LessOrEqual(t, len(text), route.MaxStateBytes)
	parsed := record.ParseState(text)
	require.Len(t, parsed, route.MaxSlots)
	assert.Equal(t, full[0].String(), parsed[0].String())
}
