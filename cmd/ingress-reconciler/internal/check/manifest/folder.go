package manifest

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// readFolder follows links. It returns false only if there is no sign of a manifest
// below the folder, not even one that was passed over. kustomization is the nearest
// Kustomize folder above, if any.
func (r *reader) readFolder(folder, kustomization string) (hasManifests bool) {
	if !r.firstVisit(folder) || r.passOverChartTemplates(folder) {
		return true
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		r.fault(Position{folder, 1}, err.Error())
		return true
	}
	kustomization = kustomizeFolder(folder, kustomization)
	for _, entry := range entries {
		if r.readEntry(filepath.Join(folder, entry.Name()), kustomization) {
			hasManifests = true
		}
	}
	return hasManifests
}

// readEntry is readFolder for one of a folder's entries.
func (r *reader) readEntry(name, kustomization string) (hasManifests bool) {
	if r.excluded(name) {
		return true
	}
	isManifest := slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
	isHidden := strings.HasPrefix(filepath.Base(name), ".")
	info, err := os.Stat(name)
	switch {
	case err != nil && isManifest:
		r.set.Warnings = append(r.set.Warnings, Fault{Position{name, 1}, "it was not checked, as it is a link that leads nowhere"})
		return true
	case err != nil:
		return false
	case info.IsDir() && !isHidden:
		return r.readFolder(name, kustomization)
	case info.Mode().IsRegular() && isManifest:
		if err := r.readFile(name, kustomization); err != nil {
			r.fault(Position{name, 1}, err.Error())
		}
		return true
	default:
		return false
	}
}

// firstVisit is false for what another link has led to already.
func (r *reader) firstVisit(name string) bool {
	target, err := filepath.EvalSymlinks(name)
	if err == nil {
		target, err = filepath.Abs(target)
	}
	first := err != nil || !r.visited[target]
	r.visited[target] = true
	return first
}

// excluded matches each pattern against as many of the path's last elements as the pattern has.
func (r *reader) excluded(name string) bool {
	elements := strings.Split(filepath.ToSlash(name), "/")
	return slices.ContainsFunc(r.options.Exclude, func(pattern string) bool {
		pattern = strings.TrimPrefix(filepath.ToSlash(pattern), "**/")
		pattern = path.Clean(strings.TrimSuffix(pattern, "/**"))
		length := min(strings.Count(pattern, "/")+1, len(elements))
		ending := strings.Join(elements[len(elements)-length:], "/")
		matches, _ := path.Match(pattern, ending)
		return matches
	})
}

// kustomizeFolder returns the folder if it has a kustomization, and else the fallback.
func kustomizeFolder(folder, fallback string) string {
	if holdsAny(folder, "kustomization.yaml", "kustomization.yml", "Kustomization") {
		return folder
	}
	return fallback
}

// passOverChartTemplates reports whether a folder is a chart's templates, and notes that.
func (r *reader) passOverChartTemplates(folder string) bool {
	chart := filepath.Dir(folder)
	if filepath.Base(folder) != "templates" || !holdsAny(chart, "Chart.yaml") {
		return false
	}
	r.note(fmt.Sprintf("the templates of the chart %s were passed over: check them with helm template %[1]s | %s", chart, checkStdin))
	return true
}

func holdsAny(folder string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Stat(filepath.Join(folder, name))
		return err == nil
	})
}
