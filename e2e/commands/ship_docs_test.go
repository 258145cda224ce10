//go:build e2e && ship

package commands

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// The binary watches meanwhile, as the default install does.
func TestShipWalkthroughsRunAsWritten(t *testing.T) {
	suite.UsePolicies(t, stack.Policies(route.CEL))
	for page, name := range map[string]string{"rollout.md": "rollout", "runbook.md": "incident", "migration.md": "migration"} {
		t.Run(page, func(t *testing.T) {
			dir := t.TempDir()
			require.NoError(t, os.Symlink(suite.InRoot("manifests"), filepath.Join(dir, "manifests")))
			defer suite.Watch(t, suite.Reconciler()).Stop()
			defer suite.UseNamespace(t, name)
			suite.WalkThrough(t, dir, suite.ReadFile(t, suite.InRoot("docs", page)))
		})
	}
}

func TestShipCompletionWorksInEachShell(t *testing.T) {
	bash := func(words string) string {
		return suite.PasteWith(t, suite.Binary(t), t.TempDir(), `set +eu; source /usr/share/bash-completion/bash_completion; source <(ingress-reconciler completion bash)
			COMP_LINE="ingress-reconciler `+words+`"; COMP_POINT=${#COMP_LINE}; COMP_WORDS=($COMP_LINE); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
			__start_ingress-reconciler 2>/dev/null; echo "${COMPREPLY[@]}"`)
	}
	assert.Equal(t, "status", bash("--context prod st"))
	assert.Equal(t, "--problems", bash("status --prob"))
	assert.Equal(t, "wide", bash("status -o w"))

	fish := suite.PasteWith(t, suite.Binary(t), t.TempDir(), `fish -c 'ingress-reconciler completion fish | source; complete -C "ingress-reconciler unp"; complete -C "ingress-reconciler status -o w"'`)
	assert.Regexp(t, `^unpin\t.*\nwide`, fish)

	// zsh completes only on a terminal.
	assert.Contains(t, suite.PasteWith(t, suite.Binary(t), t.TempDir(), `zsh -fc 'zmodload zsh/zpty; zpty shell zsh -fi
		zpty -w shell "autoload compinit; compinit -uD; source <(ingress-reconciler completion zsh); echo \$((6 * 7))ready"; zpty -r shell line "*42ready*"
		zpty -w shell "$(printf "ingress-reconciler sta\t--prob\t\001echo done\$((6 * 7)) ")"; zpty -r shell line "*done42*"$'"'\\n'"'; echo $line'`), "done42 ingress-reconciler status --problems")
}

func TestShipWorksAsAKubectlPlugin(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Symlink(suite.Reconciler().Path, filepath.Join(dir, "kubectl-ingress_reconciler")))
	require.NoError(t, os.Symlink(suite.Reconciler().Path, filepath.Join(dir, "kubectl_complete-ingress_reconciler")))
	shown := suite.Paste(t, dir, `PATH=$PWD:$PATH; kubectl ingress-reconciler status -A; kubectl ingress-reconciler help
		kubectl __complete ingress-reconciler status --prob`)
	assert.Contains(t, shown, "\n--problems\t")
	assert.Contains(t, shown, "slots in all namespaces")
	assert.Contains(t, shown, "Usage:\n  kubectl ingress-reconciler [flags]")
}
