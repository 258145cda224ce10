//go:build e2e

package commands

import (
	"io"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
)

var colorCode = regexp.MustCompile(`\x1b\[[0-9;]*m`)

// onTerminal returns all that a command shows on a pseudo-terminal.
func onTerminal(t *testing.T, width int, env string, args ...string) string {
	cmd := suite.Admin().ByHand(t.Context(), args...)
	// A terminal needs a session of its own, in place of a process group.
	cmd.Env, cmd.SysProcAttr = append(cmd.Env, env), nil
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 50, Cols: uint16(width)})
	require.NoError(t, err)
	defer terminal.Close()
	// The read ends with an error once the command has closed its side.
	shown, _ := io.ReadAll(terminal)
	_ = cmd.Wait()
	return strings.ReplaceAll(string(shown), "\r\n", "\n")
}

func TestTerminalOutputFitsAndHasColour(t *testing.T) {
	ns := suite.SetUp(t)
	ns.AddUnresolved("checkout-frontend")
	ns.AddStale("web")
	const old, next = "a3f9c1d27be84a05b6c1e0d9f4a7b2c8", "a1d74be09c2f4f6b8e35a0c7d912e6f4"
	relay := ns.Name + "/relay"
	ns.AddService(old, "app=relay")
	ns.Create(stack.Ingress("relay", "app=relay"))
	ns.AddService(next, "app=relay")
	suite.AsAdmin(t, 0, "pin", relay, "--to", next)
	suite.AsAdmin(t, 0, "pause", relay, "--reason", "a load test of the relay")
	// Whatever starts like one of these names has to be the whole of it.
	partOfName := regexp.MustCompile(`\b(a3f9|a1d7)\w*`)
	declareWorkload(t)
	suite.Kubectl(t, "patch", "-n", "ingress-reconciler", "cronjob/ingress-reconciler", `--patch={"spec":{"suspend":true}}`)
	for _, width := range []int{80, 160} {
		for _, command := range []string{
			"--dry-run", "status -A", "status -o wide -n " + ns.Name, "explain " + ns.Name + "/checkout-frontend", "doctor",
			"history -A", "history " + relay, "explain " + relay, "wait --timeout=0 --from=" + next + " " + relay, "undo --dry-run " + relay,
			"pin --dry-run " + relay, "unpin --dry-run " + relay, "pause --dry-run " + relay, "resume --dry-run " + relay,
			"drain --timeout=0 " + ns.Name + "/" + next, "undrain " + ns.Name + "/" + next, "help drain",
			"check -f ../../manifests/examples", "help", "help adopt", "help wait", "help pause",
		} {
			shown := onTerminal(t, width, "NO_COLOR=1", strings.Fields(command)...)
			t.Logf("%s, at %d columns:\n%s", command, width, shown)
			assert.NotContains(t, shown, "\x1b[3", command)
			assert.NotContains(t, shown, "…", command)
			assert.Subset(t, []string{old, next}, partOfName.FindAllString(shown, -1), command)
			for line := range strings.Lines(shown) {
				assert.LessOrEqual(t, utf8.RuneCountInString(line), width+1, line)
			}
		}
	}
	assert.Contains(t, onTerminal(t, 80, "TERM=xterm", "status", "-A"), "\x1b[31mdead\x1b[0m")
	assert.NotContains(t, onTerminal(t, 80, "TERM=xterm", "--dry-run"), "Evaluated route", "the table says it")

	watched := colorCode.ReplaceAllString(onTerminal(t, 160, "TERM=xterm", "--watch-for=1s"), "")
	assert.Regexp(t, `\d\d:\d\d:\d\d INF Watching for changes\n`, watched)
	assert.Contains(t, watched, "INF Evaluated route kind=Ingress")
}
