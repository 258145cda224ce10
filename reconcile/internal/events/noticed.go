package events

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/myorg/ingress-reconciler/reconcile/internal/snapshot"
	"github.com/myorg/ingress-reconciler/selector/record"
)

// noticedReasons gives each cause for which admission moves a slot by itself the reason of its Event.
var noticedReasons = map[record.Why]string{
	record.ByApply: "BackendReselected",
	record.ByPin:   "BackendPinned",
	record.ByUnpin: "BackendUnpinned",
}

// ForNoticed returns the Events of moves that admission has made, the earliest first.
// Whoever puts the moves into the record sends them: a run, or a command that pins.
func ForNoticed(route *snapshot.Route, moves []record.Move) (all []*corev1.Event) {
	for i, move := range slices.Backward(moves) {
		for _, change := range move.Changes {
			all = append(all, Normal(route, noticedReasons[change.Why], change.String(), fmt.Sprint(route.Version, i, change)))
		}
	}
	return all
}
