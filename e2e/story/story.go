// Package story holds the stories that say where a route's traffic goes, as one table.
// They are played in memory, and on a real API server with Kyverno.
package story

import (
	"slices"
	"testing"
)

// Player is a cluster with a namespace for one story.
type Player interface {
	// AddService makes a Service that is newer than the route and than all others. Labels are written as a=b,c=d.
	AddService(name, labels string, pods int)
	DeleteService(name string)
	// SetPods sets how many ready endpoints a Service has.
	SetPods(name string, pods int)
	SetDrained(name string, drained bool)
	// Apply returns admission's refusal, if there is one.
	Apply(Manifest) error
	DeleteRoute()
	// Run is one pass of the binary.
	Run() (Report, error)
	// EndWait ends the time for which a Service that has failed gets no planned move.
	EndWait()
	// Backends returns what each path leads to.
	Backends() []string
}

// Report is what a run did and said.
type Report struct {
	Wrote, Unready, Held bool
	// Warning is the message about a Service with other labels than home's, or empty.
	Warning string
}

// Story is one row of the table.
type Story struct {
	Name  string
	Steps []Step
	// Only lists the forms that have the story's feature, unless all do.
	Only []Form
}

// Step changes the cluster, or requires something of it.
type Step func(*stage)

// stage is a story that is being played.
type stage struct {
	Player
	t        *testing.T
	form     Form
	manifest Manifest
	// report is that of the latest run.
	report Report
}

// For returns the stories that a form can play.
func For(form Form) []Story {
	return slices.DeleteFunc(slices.Clone(table), func(s Story) bool { return s.Only != nil && !slices.Contains(s.Only, form) })
}

// Play takes the steps in order. The route selects app=web, and has the path / until a step says otherwise.
func (s Story) Play(t *testing.T, form Form, player Player) {
	manifest := Manifest{Host: "web.example.com", Paths: []Path{{Path: "/"}}, Options: map[string]string{"match-labels": "app=web"}}
	all(s.Steps...)(&stage{Player: player, t: t, form: form, manifest: manifest})
}
