package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/myorg/ingress-reconciler/reconcile/config"
)

const findInstallTimeout = 30 * time.Second

// follower gives a command the settings of the install, where the user has given none.
type follower struct {
	cluster connector
	// flags tell which settings the user has given, as a flag or in the environment.
	flags flagGroup
	// takesNamespaces is off for the commands that must show what the install leaves out.
	takesNamespaces bool
	// trustsRoutes lets annotated routes give the kinds and bridges, as well as the
	// prefix, where neither the policies nor the workload can be read.
	trustsRoutes bool
}

// follow changes the settings. It returns those of the install, and a note of what
// it changed and where that is from, which is empty if there is nothing to say.
func (f follower) follow(ctx context.Context, c console, settings *config.Settings) (installed config.Settings, note string) {
	// A Job must not change its ways with the policies, so in a pod only flags count.
	if c.inPod() {
		return config.Settings{}, ""
	}
	ctx, cancel := context.WithTimeout(ctx, findInstallTimeout)
	defer cancel()
	installed, source := f.findInstall(ctx, settings.Namespaces)
	if source == hidden && !f.flags.Changed(prefixFlag) {
		return installed, "the default prefix " + settings.Prefix + ", since you may not read the policies and no route here has a selector"
	}
	if source == hidden || source == nowhere {
		return installed, ""
	}
	taken := f.take(settings, installed)
	if len(taken) == 0 {
		return installed, ""
	}
	return installed, strings.Join(taken, " ") + " from " + string(source)
}

// take copies from the install, and returns the flags that would have done the same.
func (f follower) take(settings *config.Settings, installed config.Settings) (taken []string) {
	followed := sharedSettings
	if f.takesNamespaces && len(settings.Namespaces) == 0 {
		followed = slices.Concat(sharedSettings, namespaceSettings)
	}
	for _, s := range followed {
		value := s.spell(installed)
		differs := value != "" && value != s.spell(*settings)
		if differs && !f.flags.Changed(s.flag) {
			s.take(settings, installed)
			taken = append(taken, strings.TrimSuffix("--"+s.flag+"="+value, "=true"))
		}
	}
	if !f.flags.Changed(flavorFlagName) {
		settings.Flavor = installed.Flavor
	}
	return taken
}
