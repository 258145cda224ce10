package reconcile

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/reconcile/report"
)

var stateNames = [...]string{
	unseen: "unseen", queued: "queued", settled: "settled", troubled: "troubled", failing: "failing", postponed: "postponed", outOfTime: "outOfTime",
}

func TestEveryStateMeetsEveryTrigger(t *testing.T) {
	triggers := [...]string{
		foundStale: "foundStale", foundDoubtful: "foundDoubtful", endedWell: "endedWell", endedWithProblem: "endedWithProblem",
		endedInFailure: "endedInFailure", deferred: "deferred", timedOut: "timedOut",
	}
	// A row is a state, and its columns are the triggers in the order above.
	transitions := map[state][len(triggers)]state{
		unseen:    {queued, queued, settled, troubled, failing, postponed, outOfTime},
		queued:    {queued, queued, settled, troubled, failing, postponed, outOfTime},
		settled:   {queued, queued, settled, troubled, failing, postponed, outOfTime},
		troubled:  {queued, queued, settled, troubled, failing, troubled, troubled},
		failing:   {failing, queued, settled, troubled, failing, failing, failing},
		postponed: {postponed, queued, settled, troubled, failing, postponed, outOfTime},
		outOfTime: {outOfTime, queued, settled, troubled, failing, outOfTime, outOfTime},
	}
	require.Len(t, transitions, len(stateNames))
	for from, row := range transitions {
		for column, want := range row {
			got := from.next(trigger(column))
			assert.Equal(t, stateNames[want], stateNames[got], "%s on %s", stateNames[from], triggers[column])
		}
	}
}

func TestEveryOutcomeHasItsTrigger(t *testing.T) {
	triggers := map[report.Outcome]struct{ inTime, outOfTime trigger }{
		report.Skipped:    {endedWell, endedWell},
		report.Invalid:    {endedWithProblem, endedWithProblem},
		report.Failed:     {endedInFailure, endedInFailure},
		report.Refused:    {endedInFailure, endedInFailure},
		report.NotMutated: {endedInFailure, endedInFailure},
		report.Deferred:   {deferred, timedOut},
		report.Stale:      {endedWell, endedWell},
		report.Unresolved: {endedWithProblem, endedWithProblem},
		report.Unready:    {endedWithProblem, endedWithProblem},
		report.Waiting:    {endedWell, endedWell},
		report.Repaired:   {endedWell, endedWell},
		report.Held:       {endedWell, endedWell},
		report.Pinned:     {endedWell, endedWell},
		report.Current:    {endedWell, endedWell},
	}
	for _, outcome := range report.Outcomes() {
		require.Contains(t, triggers, outcome)
		assert.Equal(t, triggers[outcome].inTime, triggerOf(outcome, false), outcome)
		assert.Equal(t, triggers[outcome].outOfTime, triggerOf(outcome, true), outcome)
	}
}
