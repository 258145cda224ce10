package simulation

import (
	"fmt"
	"slices"

	"github.com/myorg/ingress-reconciler/e2e/story"
)

// draft is one version of the route in Git.
type draft struct {
	host  string
	paths []story.Path
	// pin is the Service that pinnedPath is pinned to or, if that is empty, every path.
	pin, pinnedPath string
	// byCommand is whether a command made the pin, which is then not in the manifest.
	byCommand bool
}

// after returns the draft as an edit leaves it, and whether the edit makes sense. One path always says placeholder.
func (d draft) after(step Step, form story.Form) (draft, bool) {
	d.paths = slices.Clone(d.paths)
	at := slices.IndexFunc(d.paths, func(p story.Path) bool { return p.Path == step.Path })
	switch {
	case step.Action == reapply:
	case step.Action == renameHost:
		d.host = "new." + d.host
		// A command's pin of one path belongs to its host too.
		if d.byCommand && d.pinnedPath != "" && form != story.HTTPRoute {
			d.pin, d.pinnedPath = "", ""
		}
	case step.Action == reversePaths:
		slices.Reverse(d.paths)
	case step.Action == addPath && at < 0:
		d.paths = append(d.paths, story.Path{Path: step.Path, Service: step.Service})
	case step.Action == removePath && at >= 0:
		d.paths = slices.Delete(d.paths, at, at+1)
	case step.Action == renamePath && at >= 0:
		for slices.ContainsFunc(d.paths, func(p story.Path) bool { return p.Path == step.Path }) {
			step.Path += "x"
		}
		d.paths[at].Path = step.Path
	case step.Action.pins() && d.takesPin(step) && (step.Path == "" || at >= 0):
		d.pin, d.pinnedPath = step.Service, step.Path
		d.byCommand = step.Action == pinByCommand
	case step.Action == unpin && d.pin != "":
		d.pin, d.pinnedPath = "", ""
	default:
		return d, false
	}
	if !slices.ContainsFunc(d.paths, d.pins) {
		d.pin, d.pinnedPath = "", ""
	}
	return d, slices.ContainsFunc(d.paths, func(p story.Path) bool { return p.Service == "" })
}

// takesPin is false while the route has a pin of the other kind.
func (d draft) takesPin(step Step) bool {
	return step.Service != "" && (d.pin == "" || d.byCommand == (step.Action == pinByCommand))
}

// pinnedPosition is negative unless one path alone is pinned.
func (d draft) pinnedPosition() int {
	return slices.IndexFunc(d.paths, func(p story.Path) bool { return p.Path == d.pinnedPath })
}

func (d draft) pins(path story.Path) bool {
	return d.pin != "" && (d.pinnedPath == "" || d.pinnedPath == path.Path)
}

// manifest numbers the pin of a path by where that is now.
func (d draft) manifest(form story.Form) story.Manifest {
	options := map[string]string{"match-labels": "app=web"}
	switch at := slices.IndexFunc(d.paths, d.pins); {
	case at < 0, d.byCommand:
	case d.pinnedPath == "":
		options["match-pin"] = d.pin
	case form == story.HTTPRoute:
		options[fmt.Sprint("match-pin-rule-", at)] = d.pin
	default:
		options[fmt.Sprint("match-pin-path-", at)] = d.pin
	}
	return story.Manifest{Host: d.host, Paths: d.paths, Options: options}
}
