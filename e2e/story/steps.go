package story

import (
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
)

func all(steps ...Step) Step {
	return func(s *stage) {
		for _, step := range steps {
			step(s)
		}
	}
}

// under takes the steps in one form only.
func under(form Form, steps ...Step) Step {
	return func(s *stage) {
		if s.form == form {
			all(steps...)(s)
		}
	}
}

// unless takes the steps in every other form.
func unless(forms []Form, steps ...Step) Step {
	return func(s *stage) {
		if !slices.Contains(forms, s.form) {
			all(steps...)(s)
		}
	}
}

// add makes a ready Service that has app=web and the labels.
func add(name string, labels ...string) Step {
	return func(s *stage) { s.AddService(name, withApp(labels), 1) }
}

func addUnready(name string, labels ...string) Step {
	return func(s *stage) { s.AddService(name, withApp(labels), 0) }
}

func withApp(labels []string) string {
	return strings.Join(append([]string{"app=web"}, labels...), ",")
}

func remove(name string) Step { return func(s *stage) { s.DeleteService(name) } }

func fail(name string) Step { return func(s *stage) { s.SetPods(name, 0) } }

func becomeReady(name string) Step { return func(s *stage) { s.SetPods(name, 1) } }

func drain(name string) Step { return func(s *stage) { s.SetDrained(name, true) } }

func undrain(name string) Step { return func(s *stage) { s.SetDrained(name, false) } }

func endWait(s *stage) { s.EndWait() }

// startOn makes a Service and then the route, which a run finds there.
func startOn(name string, labels ...string) Step {
	return all(add(name, labels...), apply, runTo(name))
}

func apply(s *stage) { require.NoError(s.t, s.Apply(s.manifest)) }

func deleteRoute(s *stage) { s.DeleteRoute() }

// applyIsRefused requires part of the message.
func applyIsRefused(message string) Step {
	return func(s *stage) { require.ErrorContains(s.t, s.Apply(s.manifest), message) }
}

// set, write, addPath and renameHost change the manifest, and leave it to a later step to apply it.
func set(option, text string) Step { return func(s *stage) { s.manifest.Options[option] = text } }

// write names a Service in the first path.
func write(service string) Step { return func(s *stage) { s.manifest.Paths[0].Service = service } }

func addPath(path Path) Step {
	return func(s *stage) { s.manifest.Paths = append(s.manifest.Paths, path) }
}

func renameHost(s *stage) { s.manifest.Host = "new." + s.manifest.Host }

// applyTo requires what each path leads to before any run. Only a run makes a bridge, so a bridged Ingress gets one.
func applyTo(backends ...string) Step {
	return all(apply, under(Bridged, run), isOn(backends...))
}

// runTo requires what each path leads to after a run, and that a second run writes nothing.
func runTo(backends ...string) Step {
	return all(run, isOn(backends...), func(s *stage) {
		if !s.report.Wrote {
			return
		}
		second, err := s.Run()
		require.NoError(s.t, err)
		require.False(s.t, second.Wrote, "a second run writes nothing")
	})
}

func run(s *stage) {
	var err error
	s.report, err = s.Run()
	require.NoError(s.t, err)
}

func isOn(backends ...string) Step {
	return func(s *stage) { require.Equal(s.t, backends, s.Backends()) }
}

func isUnready(s *stage) { require.True(s.t, s.report.Unready, "the run reports the route as unready") }

func isHeld(s *stage) { require.True(s.t, s.report.Held, "the run reports the route as held") }

// warnsOf requires that the latest run has named a label that home lacks.
func warnsOf(label string) Step {
	return func(s *stage) { require.Contains(s.t, s.report.Warning, label) }
}

func warnsOfNothing(s *stage) { require.Empty(s.t, s.report.Warning) }
