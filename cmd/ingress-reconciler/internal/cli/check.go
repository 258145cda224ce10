package cli

import (
	"context"
	"errors"
	"fmt"
	"path"

	"github.com/spf13/pflag"

	"github.com/myorg/ingress-reconciler/cmd/ingress-reconciler/internal/check"
	"github.com/myorg/ingress-reconciler/cmd/ingress-reconciler/internal/check/manifest"
	"github.com/myorg/ingress-reconciler/cmd/ingress-reconciler/internal/term"
	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/selector/route"
)

type checkFlags struct {
	settings   config.Settings
	paths      []string
	exclude    []string
	namespaces []string
	output     format
	strict     bool
}

func checkCommand() command {
	flags := &checkFlags{}
	return command{
		use:     "check -f FILE|DIR|-",
		summary: "Check the routes in manifests, without a cluster.",
		examples: `
  # Findings exit 3.
  ingress-reconciler check -f deploy/

  helm template ./chart | ingress-reconciler check -f -
  kubectl kustomize overlays/prod | ingress-reconciler check -f -`,
		groups:  []flagGroup{group("Options", flags.define)},
		offline: true,
		run:     flags.run,
	}
}

func (k *checkFlags) define(f *pflag.FlagSet) {
	f.StringArrayVarP(&k.paths, "filename", "f", nil, "file, folder, or - for standard input (repeatable)")
	f.Var(patternList(&k.exclude), "exclude", "leave out the files and folders whose path ends like this, as in 'tests/*.yaml' (repeatable)")
	f.VarP(namespaceList(&k.namespaces), "namespace", "n", `namespace of objects that name none (default "default")`)
	settingFlags(f, &k.settings)
	k.settings.Flavor = route.CEL
	flavorFlag(f, &k.settings.Flavor, "policies to judge as")
	f.BoolVar(&k.strict, "strict", false, "exit 3 on a warning too")
	outputFlag(f, &k.output)
}

func patternList(target *[]string) pflag.Value {
	return checked{typeName: "pattern", set: func(pattern string) error {
		if _, err := path.Match(pattern, ""); err != nil {
			return err
		}
		*target = append(*target, pattern)
		return nil
	}}
}

func (k *checkFlags) run(_ context.Context, c console, _ []string) error {
	if len(k.paths) == 0 || len(k.namespaces) > 1 {
		return usageError{errors.New("give at least one -f, and at most one -n")}
	}
	if err := k.settings.CheckFlavor(); err != nil {
		return usageError{err}
	}
	options := manifest.Options{Namespace: "default", Exclude: k.exclude}
	if len(k.namespaces) == 1 {
		options.Namespace = k.namespaces[0]
	}
	input, err := manifest.Read(k.paths, c.in, options)
	if err != nil {
		return err
	}
	report := check.Manifests(input, k.settings)
	err = emit(c.out, k.output, report, func(screen *term.Screen) { renderFindings(screen, report) })
	if err != nil {
		return err
	}
	return strictIf(report.Fails(k.strict))
}

func renderFindings(screen *term.Screen, report check.Report) {
	for _, finding := range report.Findings {
		screen.Diagnostic(fmt.Sprint(finding.Position), string(finding.Severity), finding.Message)
	}
	for _, note := range report.Notes {
		screen.Text("note: " + note)
	}
	screen.Text(fmt.Sprintf("annotated routes: %d, checked against Services in the input: %d, findings: %d",
		len(report.Routes), report.Resolved(), len(report.Findings)))
}
