// Package manifest reads routes and what they depend on from the files that people
// keep them in, and remembers where each came from.
package manifest

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/myorg/ingress-reconciler/selector/catalog"
)

const stdinName = "<stdin>"

// Options say how to read.
type Options struct {
	// Namespace is given to objects that name none.
	Namespace string
	// Exclude holds patterns of the files and folders to leave out of a folder.
	Exclude []string
	// IgnoreKustomize takes a file in a Kustomize folder as it stands, and not as a part or a patch.
	IgnoreKustomize bool
}

// Read reads each path: a file, the YAML and JSON files below a folder, or stdin for
// "-". It returns an error if it cannot read a path. Whatever else is wrong goes to Faults.
func Read(paths []string, stdin io.Reader, options Options) (*Set, error) {
	r := &reader{
		options: options,
		visited: map[string]bool{},
		set: &Set{
			Uncertain: map[string]bool{},
			Notes:     map[string]bool{},
			endpoints: map[string][]catalog.Endpoints{},
		},
	}
	for _, name := range paths {
		if err := r.readPath(name, stdin); err != nil {
			return nil, err
		}
	}
	return r.set, nil
}

// reader fills a Set.
type reader struct {
	options Options
	set     *Set
	// visited holds the files and folders that have been read, with links resolved.
	visited map[string]bool
	// values counts those of all decoded objects, against maxValues.
	values int
}

// fault keeps one more than MaxFindings, to show that there are too many.
func (r *reader) fault(at Position, message string) {
	if len(r.set.Faults) <= MaxFindings {
		r.set.Faults = append(r.set.Faults, Fault{at, fmt.Sprintf("%.2000s", message)})
	}
}

func (r *reader) note(text string) { r.set.Notes[text] = true }

func (r *reader) readPath(name string, stdin io.Reader) error {
	if name == "-" {
		return r.readStream(stdinName, stdin, "")
	}
	info, err := os.Stat(name)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return r.readFile(name, kustomizeFolder(filepath.Dir(name), ""))
	}
	if hasManifests := r.readFolder(name, ""); !hasManifests {
		return fmt.Errorf("%s holds no .yaml, .yml or .json file", name)
	}
	return nil
}

// readFile takes the Kustomize folder that the file is in, if any.
func (r *reader) readFile(name, kustomization string) error {
	if !r.firstVisit(name) || r.passOverChartTemplates(filepath.Dir(name)) {
		return nil
	}
	stream, err := os.Open(name)
	if err != nil {
		return err
	}
	defer stream.Close()
	return r.readStream(name, stream, kustomization)
}

// readStream takes UTF-8, or UTF-16 with a byte order mark.
func (r *reader) readStream(name string, stream io.Reader, kustomization string) error {
	if r.options.IgnoreKustomize {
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
		r.fault(Position{name, 1}, fmt.Sprintf("the input is larger than %d MiB: split it", maxBytes>>20))
	default:
		f := &file{reader: r, name: name, kustomization: kustomization}
		f.parse(text)
	}
	return nil
}
