package simulation

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/myorg/ingress-reconciler/e2e/simulation/oracle"
	"github.com/myorg/ingress-reconciler/e2e/story"
	"github.com/myorg/ingress-reconciler/e2e/story/memory"
)

// player takes each step on the cluster, and tells the oracle.
type player struct {
	form    story.Form
	probes  bool
	cluster *memory.Cluster
	oracle  *oracle.Oracle
	// route has no paths while there is none.
	route draft
}

// Play returns the first thing that goes wrong in the story.
func (s Story) Play() error {
	p := &player{form: s.Form, probes: s.Probes, cluster: memory.New(s.Form), oracle: oracle.New()}
	p.oracle.HomeByRun = s.Form == story.Classic || s.Form == story.Bridged
	p.restart()
	for i, step := range s.Steps {
		if err := p.take(step); err != nil {
			return fmt.Errorf("%w\nat step %d, with the paths on %q\n%s", err, i+1, p.cluster.Backends(), p.cluster.Record())
		}
	}
	return nil
}

// Shrink leaves out every step that the story goes wrong without.
func (s Story) Shrink() Story {
	for i := len(s.Steps) - 1; i >= 0; i-- {
		shorter := s
		shorter.Steps = slices.Delete(slices.Clone(s.Steps), i, i+1)
		if shorter.Play() != nil {
			return shorter.Shrink()
		}
	}
	return s
}

func (p *player) take(step Step) error {
	switch step.Action {
	case release, addPreview:
		p.addService(step)
	case upgrade, remove, scale, refuse, acceptAgain, drain, undrain:
		p.changeService(step)
	case passSomeTime:
		p.cluster.Pass(step.Time)
	case create, annotateInPlace:
		return p.newRoute(step)
	default:
		if len(p.route.paths) > 0 {
			return p.actOnRoute(step)
		}
	}
	return nil
}

func (p *player) addService(step Step) {
	if p.oracle.Service(step.Service) == nil {
		p.cluster.AddService(step.Service, step.Labels, step.Pods)
		p.oracle.Add(oracle.Service{Name: step.Service, Production: step.Action == release, Pods: step.Pods}, step.Labels)
	}
}

func (p *player) changeService(step Step) {
	service := p.oracle.Service(step.Service)
	switch {
	case service == nil:
	case step.Action == upgrade:
		p.cluster.Relabel(step.Service, step.Labels)
		p.oracle.Add(*service, step.Labels)
	case step.Action == remove:
		p.cluster.DeleteService(step.Service)
		p.oracle.Delete(step.Service)
	case step.Action == scale:
		service.Pods = step.Pods
		p.cluster.SetPods(step.Service, step.Pods)
	case step.Action == drain, step.Action == undrain:
		service.Drained = step.Action == drain
		p.cluster.SetDrained(step.Service, service.Drained)
	default:
		service.Refuses = step.Action == refuse
		p.cluster.SetRefusing(step.Service, service.Refuses)
	}
}

// newRoute deletes any route that there is. Once the new one is stored, its main path says placeholder in Git.
func (p *player) newRoute(step Step) error {
	first := draft{host: "web.example.com", paths: []story.Path{{Path: "/"}}}
	if p.canName(step.Service) {
		first.paths[0].Service = step.Service
	}
	if p.canName(step.Canary) {
		first.paths = append(first.paths, story.Path{Path: canaryPath, Service: step.Canary})
	}
	p.cluster.DeleteRoute()
	p.route = draft{}
	p.oracle.NewRoute(first.paths[0].Service)
	if step.Action == annotateInPlace && p.canName(step.Service) {
		if err := p.cluster.Apply(story.Manifest{Host: first.host, Paths: first.paths}); err != nil {
			return err
		}
	}
	err := p.write(first, p.cluster.Apply)
	first.paths[0].Service = ""
	return err
}

func (p *player) canName(service string) bool {
	return p.form != story.Bridged && p.oracle.Service(service) != nil
}

func (p *player) actOnRoute(step Step) error {
	switch step.Action {
	case run:
		p.cluster.Probe(3, false)
		return p.run(oracle.Run)
	case restart:
		p.restart()
		return p.run(oracle.Run)
	case runCutOff:
		p.restart()
		p.cluster.Probe(3, true)
		return p.run(oracle.CutOffRun)
	case settle:
		return p.settle()
	case replace:
		return p.write(p.route, p.cluster.Replace)
	case pause:
		return p.write(p.route, func(story.Manifest) error { return p.cluster.Pause(step.Time) })
	}
	lacksPins := p.form == story.Classic && step.Action.pins()
	if lacksPins || (step.Service != "" && !p.canName(step.Service)) {
		return nil
	}
	switch next, applies := p.route.after(step, p.form); {
	case !applies:
		return nil
	case next.byCommand && (step.Action == pinByCommand || step.Action == unpin):
		return p.write(next, func(story.Manifest) error { return p.cluster.Pin(next.pinnedPosition(), next.pin) })
	default:
		return p.write(next, p.cluster.Apply)
	}
}

func (p *player) write(next draft, send func(story.Manifest) error) error {
	if refusal := send(next.manifest(p.form)); refusal != nil {
		return p.oracle.Refused(refusal)
	}
	p.route = next
	return p.oracle.Wrote(oracle.Edit, p.slots())
}

func (p *player) restart() {
	if p.probes {
		p.cluster.StartProbing()
	}
}

func (p *player) run(writer oracle.Writer) error {
	first, err := p.cluster.Run()
	if err != nil {
		return fmt.Errorf("the run failed: %w", err)
	}
	if err := p.oracle.Wrote(writer, p.slots()); err != nil || !first.Wrote {
		return err
	}
	if second, err := p.cluster.Run(); err != nil || second.Wrote {
		return errors.Join(errors.New("invariant 4: a second run wrote"), err)
	}
	return nil
}

// settle runs, lets every pause, hold and wait end, and runs again. It does so twice, since a rescue starts a new wait.
func (p *player) settle() error {
	for _, wait := range []time.Duration{0, time.Hour, time.Hour} {
		p.cluster.Pass(wait)
		p.cluster.Probe(3, false)
		if err := p.run(oracle.Run); err != nil {
			return err
		}
	}
	return p.oracle.Settled()
}

func (p *player) slots() (slots []oracle.Slot) {
	for i, backend := range p.cluster.Backends() {
		path := p.route.paths[i]
		slot := oracle.Slot{Key: path.Path, Written: path.Service, On: strings.TrimPrefix(backend, "placeholder")}
		if p.route.pins(path) {
			slot.Pin = p.route.pin
		}
		// The hosts of an HTTPRoute are no part of its rules.
		if p.form != story.HTTPRoute {
			slot.Key = p.route.host + path.Path
		}
		slots = append(slots, slot)
	}
	return slots
}
