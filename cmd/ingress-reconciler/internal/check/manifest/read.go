// Package manifest reads routes and what they depend on from the files that people
// keep them in, and remembers where each came from.
package manifest

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const stdinName = "<stdin>"

// Read adds a file, the YAML and JSON files below a folder, or for "-" stdin. It
// returns an error if it cannot read that. Whatever else is wrong goes to Faults.
func (s *Set) Read(name string, stdin io.Reader) error {
	if name == "-" {
		return s.readStream(stdinName, stdin, "")
	}
	info, err := os.Stat(name)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return s.readFile(name, kustomizeFolder(filepath.Dir(name), ""))
	}
	if s.readFolder(name, "") == 0 {
		return fmt.Errorf("%s holds no .yaml, .yml or .json file", name)
	}
	return nil
}

// readFolder follows links, and returns how many files or chart templates it found.
// kustomization is the nearest folder above that has one, if any.
func (s *Set) readFolder(folder, kustomization string) (found int) {
	if !s.firstVisit(folder) {
		return 1
	}
	if s.passOverTemplates(folder) {
		return 1
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		s.fault(Position{folder, 1}, err.Error())
		return 1
	}
	kustomization = kustomizeFolder(folder, kustomization)
	for _, entry := range entries {
		name := filepath.Join(folder, entry.Name())
		isManifest := slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
		switch info, err := os.Stat(name); {
		case s.excluded(name):
			found++
		case err != nil && isManifest:
			found++
			s.Warnings = append(s.Warnings, Fault{Position{name, 1}, "it was not checked, as it is a link that leads nowhere"})
		case err != nil:
		case info.IsDir() && !strings.HasPrefix(entry.Name(), "."):
			found += s.readFolder(name, kustomization)
		case info.Mode().IsRegular() && isManifest:
			found++
			if err := s.readFile(name, kustomization); err != nil {
				s.fault(Position{name, 1}, err.Error())
			}
		}
	}
	return found
}

// firstVisit is false for what another link has led to already.
func (s *Set) firstVisit(name string) bool {
	target, err := filepath.EvalSymlinks(name)
	if err == nil {
		target, err = filepath.Abs(target)
	}
	if s.visited == nil {
		s.visited = map[string]bool{}
	}
	first := err != nil || !s.visited[target]
	s.visited[target] = true
	return first
}

// excluded matches each pattern against the path and each of its endings.
func (s *Set) excluded(name string) bool {
	parts := strings.Split(filepath.ToSlash(name), "/")
	return slices.ContainsFunc(s.Exclude, func(pattern string) bool {
		pattern = path.Clean(strings.TrimSuffix(strings.TrimPrefix(filepath.ToSlash(pattern), "**/"), "/**"))
		matches, _ := path.Match(pattern, strings.Join(parts[max(0, len(parts)-strings.Count(pattern, "/")-1):], "/"))
		return matches
	})
}

func exists(folder string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Stat(filepath.Join(folder, name))
		return err == nil
	})
}

func kustomizeFolder(folder, otherwise string) string {
	if exists(folder, "kustomization.yaml", "kustomization.yml", "Kustomization") {
		return folder
	}
	return otherwise
}

// passOverTemplates reports whether a folder is a chart's templates, and notes that.
func (s *Set) passOverTemplates(folder string) bool {
	chart := filepath.Dir(folder)
	if filepath.Base(folder) != "templates" || !exists(chart, "Chart.yaml") {
		return false
	}
	s.Note(fmt.Sprintf("the templates of the chart %s were passed over: check them with helm template %[1]s | ingress-reconciler check -f -", chart))
	return true
}

func (s *Set) readFile(name, kustomization string) error {
	if !s.firstVisit(name) || s.passOverTemplates(filepath.Dir(name)) {
		return nil
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return s.readStream(name, file, kustomization)
}

func (s *Set) readStream(name string, stream io.Reader, kustomization string) error {
	if s.Complete {
		kustomization = ""
	}
	limited := &io.LimitedReader{R: stream, N: maxBytes + 1}
	text, err := io.ReadAll(transform.NewReader(limited, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	switch {
	case err != nil:
		return fmt.Errorf("read %s: %w", name, err)
	case len(text) == 0 && name == stdinName:
		return errors.New("standard input is empty: did the command before this one fail?")
	case limited.N == 0:
		s.fault(Position{name, 1}, fmt.Sprintf("the input is larger than %d MiB: split it", maxBytes>>20))
	default:
		(&file{Set: s, name: name, kustomization: kustomization}).parse(text)
	}
	return nil
}
