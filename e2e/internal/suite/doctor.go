//go:build e2e

package suite

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/reconcile/doctor"
)

// Diagnose runs doctor with no flags but these until a check says the text, and returns that check.
func Diagnose(t *testing.T, name, says string, args ...string) (found doctor.Check) {
	t.Helper()
	require.NoError(t, stack.Await(t.Context(), func(ctx context.Context) error {
		report, _ := Admin().ByHand(ctx, append(args, "doctor", "-o", "json")...).Output()
		checks := ParseJSON[struct{ Checks []doctor.Check }](t, string(report)).Checks
		i := slices.IndexFunc(checks, func(c doctor.Check) bool {
			return c.Name == name && strings.Contains(string(c.Status)+": "+c.Detail, says)
		})
		if i < 0 {
			return fmt.Errorf("%s does not say %q: %s", name, says, report)
		}
		found = checks[i]
		return nil
	}))
	return found
}

// Examine returns "status: detail" by check. It runs as an administrator, unless
// the arguments say otherwise.
func Examine(t *testing.T, code int, args ...string) map[string]string {
	t.Helper()
	report := Subcommand(t, code, append([]string{"doctor", "-o", "json", "--kubeconfig", Cluster().Kubeconfig}, args...)...)
	checks := map[string]string{}
	for _, check := range ParseJSON[struct{ Checks []doctor.Check }](t, report).Checks {
		checks[check.Name] = string(check.Status) + ": " + check.Detail
		if check.Status == doctor.Failed || check.Status == doctor.Warning {
			assert.NotEmpty(t, check.Cure, check.Name)
		}
	}
	return checks
}

// SetLastSuccess makes the CronJob's status say that it last succeeded at that time.
func SetLastSuccess(t *testing.T, at time.Time) {
	Kubectl(t, "patch", "-n", "ingress-reconciler", "cronjob/ingress-reconciler", "--subresource=status", "--type=merge",
		fmt.Sprintf(`--patch={"status":{"active":[{"name":"watching"}],"lastScheduleTime":%q,"lastSuccessfulTime":%[1]q}}`, at.Format(time.RFC3339)))
}
