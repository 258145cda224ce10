// Package simulation plays seeded random stories of ordinary work on a cluster in memory, and has
// package oracle judge every write. The stories have releases, previews, twins, canary paths, edits,
// failures, probes, drains, pins, pauses and restarts. Each is played in one of the four forms of package story.
//
// Pins aside, these must hold, except that a run may leave a drained Service for a farther one, with any labels:
//
//  1. A route never leaves a Service that answers for one that does not, nor for a farther one.
//  2. No slot leaves home's labels while a candidate has home's shape.
//  3. An edit moves nothing that answers, whatever it does to hosts and paths.
//  4. With nothing changed, a second run writes nothing.
//
// Beside those, a canary keeps its Service, no write is refused while a Service could be chosen, and a route that
// started on production settles on ready production whenever some of that answers. No route leaves a Service that
// answers for a drained one, or settles on a drained one while other production answers. A pinned path is on its pin's Service.
//
// Two things cannot be told apart, and no story has them:
//
//   - a preview with production's shape, as web-pr42 has beside web-7f3a with the same labels
//   - a release that gains or changes a lasting label, or is named in a new way
//
// A form plays no feature that it lacks: classic has no pins, and a bridged Ingress can name none of its
// candidates, so it has no pins or canaries and is not annotated in place. In both, home is the Service that the first
// run finds in use, and an edit may be refused from when the group's Service goes until the next run.
// Only a probe can see that a ready Service refuses,
// so Services refuse only in stories with probes, and a Job that is cut off is judged by readiness alone.
//
// The route has one selector and no strategy. Tenant clusters and selectors with "in" are left to the conformance tests.
package simulation

import (
	"fmt"
	"strings"
	"time"

	"github.com/myorg/ingress-reconciler/e2e/story"
)

// Story is what happens to one route.
type Story struct {
	Form   story.Form
	Probes bool
	Steps  []Step
}

// Action is the kind of a step.
type Action string

// What happens to Services.
const (
	release      Action = "release"
	addPreview   Action = "add preview"
	upgrade      Action = "upgrade in place"
	remove       Action = "delete"
	scale        Action = "scale"
	refuse       Action = "refuse connections"
	acceptAgain  Action = "accept connections"
	drain        Action = "drain"
	undrain      Action = "undrain"
	passSomeTime Action = "pass"
)

// What people do to the route.
const (
	create          Action = "create the route"
	annotateInPlace Action = "annotate a route in place"
	reapply         Action = "apply again"
	replace         Action = "replace"
	addPath         Action = "add path"
	removePath      Action = "remove path"
	renamePath      Action = "rename path"
	reversePaths    Action = "reverse the paths"
	renameHost      Action = "rename the host"
	pin             Action = "pin"
	pinByCommand    Action = "pin by command"
	unpin           Action = "unpin"
	pause           Action = "pause"
)

func (a Action) pins() bool { return a == pin || a == pinByCommand }

// What the binary does.
const (
	run       Action = "run"
	restart   Action = "restart, and run before any probe ends"
	runCutOff Action = "restart, and run while cut off"
	settle    Action = "settle"
)

// Step is one thing that happens. One that makes no sense where it stands is passed over, so any can be left out of a story.
type Step struct {
	Action  Action
	Path    string
	Service string
	Labels  string
	// Canary is the Service of a second path that a new route has.
	Canary string
	Pods   int
	Time   time.Duration
}

func (s Step) String() string {
	words := []string{string(s.Action), s.Path, s.Service, s.Labels}
	if s.Canary != "" {
		words = append(words, "with "+canaryPath+" on "+s.Canary)
	}
	if s.Action == release || s.Action == addPreview || s.Action == scale {
		words = append(words, fmt.Sprint("pods=", s.Pods))
	}
	if s.Time > 0 {
		words = append(words, s.Time.String())
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

func (s Story) String() string {
	lines := []string{fmt.Sprintf("%s, probes: %t", s.Form, s.Probes)}
	for _, step := range s.Steps {
		lines = append(lines, "  "+step.String())
	}
	return strings.Join(lines, "\n")
}
