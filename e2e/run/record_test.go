//go:build e2e

package run

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	"github.com/myorg/ingress-reconciler/reconcile/report"
)

func TestRecordSurvivesWritesFromGitAndIsNoDrift(t *testing.T) {
	playEverywhere(t, []story{
		{"server-side apply", keepsTheRecordThrough("apply", "--server-side", "--force-conflicts")},
		{"client-side apply", keepsTheRecordThrough("apply")},
		{"replace", keepsTheRecordThrough("replace")},
	})
}

func keepsTheRecordThrough(command ...string) func(scene) {
	return func(s scene) {
		text, err := json.Marshal(s.inGit(relay))
		require.NoError(s.T, err)
		file := "--filename=" + suite.WriteFile(s.T, "route.json", string(text))
		write := func() { suite.Kubectl(s.T, append(command, file)...) }
		record := func() []string {
			annotations := s.stored().GetAnnotations()
			return []string{annotations[keys.StateKey()], annotations[keys.HistoryKey()], annotations[keys.HomeKey()]}
		}
		s.AddService("blue-1", blue)
		if command[0] == "replace" {
			suite.Kubectl(s.T, "create", file)
		}
		write()
		first := record()
		assert.Contains(s.T, first[0], " blue blue-1 ")
		write()
		assert.Equal(s.T, first, record(), "the record that admission started")

		s.ReplaceService("blue-1", "blue-2", blue)
		s.run(report.Repaired, "blue-2")
		before := record()
		assert.Contains(s.T, before[0], " blue blue-2 ")
		assert.Contains(s.T, s.home(), " blue-2 ")
		generation := s.stored().GetGeneration()
		write()
		assert.Equal(s.T, before, record(), "the record that the binary wrote")
		assert.Equal(s.T, []string{"gone blue-1 -> blue-2"}, s.moves())
		assert.Equal(s.T, generation, s.stored().GetGeneration())

		// kubectl diff fails if it finds a difference.
		if command[0] == "apply" {
			suite.Kubectl(s.T, append([]string{"diff", file}, command[1:]...)...)
		}
		version := s.stored().GetResourceVersion()
		s.run(report.Current, "blue-2")
		assert.Equal(s.T, version, s.stored().GetResourceVersion(), "a run has nothing to restore")
	}
}
