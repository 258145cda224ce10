package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/myorg/ingress-reconciler/cmd/ingress-reconciler/internal/check/manifest"
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector"
)

type checkFlags struct {
	resolver   selector.Resolver
	paths      []string
	exclude    []string
	namespaces []string
	output     format
	gateway    []selector.Kind
	strict     bool
}

func checkCommand() command {
	flags := &checkFlags{}
	return command{
		name:    "check",
		usage:   "-f FILE|DIR|- [flags]",
		summary: "Check the routes in manifests, without a cluster.",
		examples: `
  # Findings exit 3.
  ingress-reconciler check -f deploy/

  helm template ./chart | ingress-reconciler check -f -
  kubectl kustomize overlays/prod | ingress-reconciler check -f -`,
		groups: []flagGroup{group("Options", func(f *pflag.FlagSet) {
			f.StringArrayVarP(&flags.paths, "filename", "f", nil, "file, folder, or - for standard input (repeatable)")
			f.Var(checked{"pattern", "", func(pattern string) error {
				flags.exclude = append(flags.exclude, pattern)
				_, err := path.Match(pattern, "")
				return err
			}}, "exclude", "leave out the files and folders whose path ends like this, as in 'tests/*.yaml' (repeatable)")
			f.VarP(namespaceList(&flags.namespaces), "namespace", "n", `namespace of objects that name none (default "default")`)
			resolverFlags(f, &flags.resolver)
			gatewayFlags(f, &flags.gateway)
			f.BoolVar(&flags.strict, "strict", false, "exit 3 on a warning too")
			flags.output.flag(f)
		})},
		run: flags.run,
	}
}

type checkReport struct {
	Findings []finding      `json:"findings"`
	Routes   []checkedRoute `json:"routes"`
	// Notes say what was not judged.
	Notes []string `json:"notes"`
}

type finding struct {
	manifest.Fault
	Severity string `json:"severity"`
}

// checkedRoute is an annotated route.
type checkedRoute struct {
	manifest.Position
	Kind      selector.Kind `json:"kind"`
	Namespace string        `json:"namespace"`
	Name      string        `json:"name"`
	// Resolved is whether the input has what it takes to choose its Services.
	Resolved bool             `json:"resolved"`
	Backends []report.Backend `json:"backends"`
}

func (f *checkFlags) run(_ context.Context, c console, _ []string) (int, error) {
	if len(f.paths) == 0 || len(f.namespaces) > 1 {
		return exitUsage, errors.New("give at least one -f, and at most one -n")
	}
	input := &manifest.Set{Namespace: append(f.namespaces, "default")[0], Exclude: f.exclude}
	for _, name := range f.paths {
		if err := input.Read(name, c.in); err != nil {
			return exitFailed, err
		}
	}
	results := f.check(input)
	failing := slices.ContainsFunc(results.Findings, func(found finding) bool { return f.strict || found.Severity == "error" })
	return emit(c.out, f.output, strictIf(failing), results, results.render)
}

func (f *checkFlags) check(input *manifest.Set) checkReport {
	c := checker{checkFlags: f, input: input, catalog: input.Catalog(f.resolver), consents: input.Consents(f.resolver), hasServices: map[string]bool{}}
	c.results = checkReport{Findings: []finding{}, Routes: []checkedRoute{}}
	for _, service := range input.Services {
		c.hasServices[service.Namespace] = !input.Uncertain[service.Namespace]
	}
	for _, fault := range input.Faults {
		c.add(finding{fault, "error"})
	}
	for _, fault := range input.Warnings {
		c.add(finding{fault, "warning"})
	}
	for _, route := range input.Routes {
		c.route(route)
	}
	seen := map[[3]string]bool{}
	for _, route := range c.results.Routes {
		key := [3]string{string(route.Kind), route.Namespace, route.Name}
		if route.Resolved && seen[key] {
			input.Note("a route stands more than once, and all Services were taken together: check each environment by itself")
		}
		seen[key] = seen[key] || route.Resolved
	}
	slices.SortStableFunc(c.results.Findings, func(a, b finding) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
	c.results.Notes = slices.AppendSeq([]string{}, maps.Keys(input.Notes))
	slices.Sort(c.results.Notes)
	return c.results
}

// checker judges routes against the part of a cluster that the input describes.
type checker struct {
	*checkFlags
	input       *manifest.Set
	catalog     selector.Catalog
	consents    map[string]*selector.Consent
	hasServices map[string]bool

	results checkReport
	counts  [2]int
}

// add limits errors and warnings apart, so that no warning can hide an error.
func (c *checker) add(found finding) {
	count := &c.counts[slices.Index([]string{"error", "warning"}, found.Severity)]
	if *count++; *count > manifest.MaxFindings {
		c.input.Note(fmt.Sprintf("only the first %d %ss are shown", manifest.MaxFindings, found.Severity))
	} else {
		c.results.Findings = append(c.results.Findings, found)
	}
}

func (c *checker) route(found manifest.Route) {
	route := c.resolver.FromObject(found.Object)
	add := func(severity, key, message string) {
		c.add(finding{manifest.Fault{Position: found.At(key), Message: fmt.Sprintf("%s %s/%s: %s", route.Kind, route.Namespace, route.Name, message)}, severity})
	}
	misses := c.resolver.NearMisses(found.Object.GetAnnotations())
	for _, miss := range misses {
		add("warning", miss.Key, miss.String())
	}
	checked := checkedRoute{Position: found.At(""), Kind: route.Kind, Namespace: route.Namespace, Name: route.Name, Backends: []report.Backend{}}
	switch {
	case route.Annotated() && route.Kind != selector.Ingress && !slices.Contains(c.gateway, route.Kind):
		add("warning", "", "it was not checked: pass --gateway-routes="+kindNames([]selector.Kind{route.Kind})+" if the cluster has it")
		return
	case found.Unrendered != "":
		if invalid := c.resolver.CheckValues(&route); invalid != nil {
			add("error", invalid.Key, invalid.Error())
		}
		if !route.Annotated() && !found.Mentions(c.resolver.Prefix+"/backend-") {
			return
		}
		c.input.Note(found.Unrendered)
	default:
		admission := c.resolver.Admit(&route, nil, c.catalog)
		if _, reason := c.resolver.Unselected(&route, admission.Decision, c.catalog); reason != "" && len(misses) == 0 && admission.Refusal == "" {
			add("warning", "", reason)
		}
		if !route.Annotated() {
			return
		}
		checked.Resolved = c.resolves(&route, admission.Slots)
		if severity, message := c.verdict(&route, admission, checked.Resolved); message != "" {
			add(severity, admission.Key, message)
		}
		if checked.Resolved {
			checked.Backends = report.Backends(admission.Decision)
		}
	}
	c.results.Routes = append(c.results.Routes, checked)
}

// verdict returns what admission would say or, failing that, what it would do in silence.
func (c *checker) verdict(route *selector.Route, admission selector.Admission, resolved bool) (severity, message string) {
	switch {
	case admission.Invalid != nil, admission.Refusal != "" && resolved:
		return "error", admission.Refusal
	case resolved && deadPin(admission) != "":
		return "warning", deadPin(admission)
	case admission.Warning != "":
		return "warning", admission.Warning
	}
	for _, d := range admission.Slots {
		written := d.Slot.Backends[0]
		if resolved && !d.Pinned() && d.Stale() && written.Name != selector.Placeholder && c.catalog.Named(route.Namespace, written) != nil &&
			!slices.ContainsFunc(d.Chosen, func(s *selector.Service) bool { return s.Name == written.Name }) {
			return "warning", fmt.Sprintf(`%s: it names the real Service %s, which the selector would replace by %s: give the slot its own selector, or "-" to keep the name`, d.Slot.ID, written.Name, d.Want)
		}
	}
	return "", ""
}

// deadPin describes a pin to a Service that is of no use, which admission lets through.
func deadPin(admission selector.Admission) string {
	for _, d := range admission.Slots {
		if d.Pinned() && d.NoMatch != "" {
			return d.NoMatch
		}
	}
	return ""
}

// resolves reports whether a missing match means something: the input must have
// Services wherever the route looks, or a Namespace that does not consent.
func (c *checker) resolves(route *selector.Route, slots []selector.SlotDecision) bool {
	if len(slots) == 0 {
		return c.hasServices[route.Namespace]
	}
	return !slices.ContainsFunc(slots, func(d selector.SlotDecision) bool {
		if consent, defined := c.consents[d.From]; d.From != route.Namespace && !consent.Allows(route.Namespace) {
			return !defined
		}
		return !c.hasServices[d.From]
	})
}

func (r checkReport) render(s *screen) {
	for _, found := range r.Findings {
		for i, line := range wrap(printable(fmt.Sprintf("%s: %s: %s", found.Position, found.Severity, found.Message)), s.width-2) {
			if i > 0 {
				line = "  " + line
			}
			fmt.Fprintln(s, strings.Replace(line, " "+found.Severity+":", " "+s.paint(found.Severity)+":", 1))
		}
	}
	for _, note := range r.Notes {
		s.text("note: " + note)
	}
	resolved := len(slices.DeleteFunc(slices.Clone(r.Routes), func(i checkedRoute) bool { return !i.Resolved }))
	s.text(fmt.Sprintf("annotated routes: %d, held against Services in the input: %d, findings: %d", len(r.Routes), resolved, len(r.Findings)))
}
