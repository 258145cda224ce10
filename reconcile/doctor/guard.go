package doctor

import (
	"context"

	"github.com/myorg/ingress-reconciler/policy"
	"github.com/myorg/ingress-reconciler/selector/route"
)

func (d *doctor) readGuard(ctx context.Context) {
	if d.installedErr == nil {
		guarded, err := d.reader.Guarded(ctx, route.Ingress)
		d.unguarded = err == nil && !guarded
	}
}

// guard only warns, since an install may leave the guard out on purpose.
func (d *doctor) guard(ctx context.Context) Check {
	for _, kind := range onePerSet(d.installed.Kinds()) {
		guarded, err := d.reader.Guarded(ctx, kind)
		if err != nil {
			return unable(err)
		}
		if !guarded {
			detail := policy.GuardName(kind) + ` or its binding is not installed, so an apply can store "placeholder" while Kyverno restarts`
			return warning(detail).cure("install it", d.installGuard())
		}
	}
	return Check{Status: OK, Detail: "it is installed"}
}

// installGuard returns a command that adds the guard. Every other cure leaves it out
// of an install that has none.
func (d *doctor) installGuard() string {
	if release := d.installed.Release; release.Name != "" {
		return d.helm(release, "--set=policy.placeholderGuard=true")
	}
	guarded := *d
	guarded.unguarded = false
	return guarded.reinstall()
}
