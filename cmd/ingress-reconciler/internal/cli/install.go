package cli

import (
	"context"
	"errors"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/install"
)

// inPod is true where only flags count: a Job must not change its ways with the policies.
func (c console) inPod() bool { return c.getenv("KUBERNETES_SERVICE_HOST") != "" }

// note tells the user something beside the output.
func (c console) note(text string) {
	s := newScreen(c.err)
	s.text(text)
	_ = s.Flush() // There is nowhere left to report to.
}

func (c console) noteInstall(note string) {
	if note != "" {
		c.note("Using " + note + ".")
	}
}

// follow says how much of the install a command takes.
type follow struct {
	// namespaces is off for the commands that must show what the install leaves out.
	namespaces bool
	// inferred lets the routes give the kinds and bridges, as well as the prefix.
	inferred bool
}

// followInstall sets the options that no flag or variable has given to those of the
// install. It returns the install, and a note of what that changed and where it is from.
func followInstall(ctx context.Context, c console, cluster *clusterFlags, flags flagGroup, o *config.Settings, what follow) (found config.Settings, note string) {
	if c.inPod() {
		return found, ""
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	found, source := cluster.readInstall(ctx, o.Namespaces, what.inferred, what.inferred || !flags.Changed("annotation-prefix"))
	switch {
	case source == guessed && !flags.Changed("annotation-prefix"):
		return found, "the default prefix " + o.Prefix + ", since you may not read the policies and no route here has a selector"
	case source == guessed, source == "":
		return found, ""
	}
	var taken []string
	take := func(flag, value string) bool {
		if value == "" || flags.Changed(flag) {
			return false
		}
		taken = append(taken, strings.TrimSuffix("--"+flag+"="+value, "=true"))
		return true
	}
	if found.Prefix != o.Prefix && take("annotation-prefix", found.Prefix) {
		o.Prefix = found.Prefix
	}
	if found.Bridges && take("bridges", "true") {
		o.Bridges = true
	}
	if !flags.Changed("httproutes") && take("gateway-routes", kindNames(found.GatewayKinds())) {
		o.GatewayRoutes = found.GatewayKinds()
	}
	if what.namespaces && len(o.Namespaces) == 0 {
		if take("exclude-namespace", strings.Join(found.Excluded, ",")) {
			o.Excluded = found.Excluded
		}
		if take("namespace", strings.Join(found.Namespaces, ",")) {
			o.Namespaces = found.Namespaces
		}
	}
	o.Flavor = found.Flavor
	if len(taken) == 0 {
		return found, ""
	}
	return found, strings.Join(taken, " ") + " from " + source
}

// guessed is the source of an install that is there for all that is known, but cannot be seen.
const guessed = "a guess"

// readInstall goes by the policies, else by the workload, else by the routes. The
// source is empty if none tells. A cluster that does not answer is left for the
// command to report.
func (c *clusterFlags) readInstall(ctx context.Context, namespaces []string, inferAll, useRoutes bool) (_ config.Settings, source string) {
	reader, err := c.installReader()
	if err != nil {
		return config.Settings{}, ""
	}
	installed, err := reader.Policies(ctx)
	switch {
	case err == nil && installed.Prefix != "":
		return installed.Settings, "the installed policies"
	case errors.Is(err, install.ErrNotFound):
		if w := c.workloadFlags(ctx); w != nil {
			return w.options.Settings, "the installed workload"
		}
	case !apierrors.IsForbidden(err):
		return config.Settings{}, ""
	}
	if !useRoutes {
		return config.Settings{}, ""
	}
	forbidden := apierrors.IsForbidden(err)
	inferred, err := reader.FromRoutes(ctx, namespaces)
	if err != nil && forbidden {
		return config.Settings{}, guessed
	} else if err != nil {
		return config.Settings{}, ""
	}
	if !inferAll {
		inferred.Bridges, inferred.GatewayRoutes = false, nil
	}
	return inferred, "the routes that you can see"
}

func (c *clusterFlags) installReader() (*install.Reader, error) {
	config, err := c.config()
	if err != nil {
		return nil, err
	}
	return install.NewReader(config)
}

// workloadFlags returns those of the cluster's one workload, or nil.
func (c *clusterFlags) workloadFlags(ctx context.Context) *runFlags {
	reader, err := c.installReader()
	if err != nil {
		return nil
	}
	workloads, err := reader.Workloads(ctx)
	if err != nil || len(workloads) != 1 || workloads[0].Unread != nil {
		return nil
	}
	if r, err := parseWorkload(workloads[0]); err == nil {
		return r
	}
	return nil
}

func parseWorkload(w install.Workload) (*runFlags, error) {
	r := &runFlags{}
	if _, err := r.command().parse(w.Args, func(name string) string { return w.Env[name] }); err != nil {
		return r, err
	}
	return r, r.validate()
}
