package main

import (
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

func TestGeneratedFilesAreUpToDate(t *testing.T) {
	files, err := generate(os.DirFS("../.."))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for path, want := range files {
		got, err := os.ReadFile("../../" + path)
		require.NoError(t, err)
		require.Equal(t, want, string(got), "%s is out of date: run make generate", path)
	}
}

// smallCheckout has the least that generate reads.
func smallCheckout() fstest.MapFS {
	return fstest.MapFS{
		"policy/source/a.tmpl":                {Data: []byte("<< .Name >>: {{ request }}\n")},
		"manifests/monitoring/alerts.yaml":    {Data: []byte("groups:\n- name: a\n")},
		"manifests/monitoring/dashboard.json": {Data: []byte("{}")},
	}
}

func TestTheChartGetsHelmsDelimitersAndQuotesKyvernos(t *testing.T) {
	f := files{}
	require.NoError(t, f.chartPolicies(smallCheckout()))
	lines := slices.Collect(strings.Lines(f["manifests/chart/templates/_policies.tpl"]))
	require.Equal(t, `{{ .Name }}: {{ "{{" }} request }}`+"\n", lines[len(lines)-1])
}

func TestRunWritesEveryDerivedFile(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.CopyFS(".", smallCheckout()))
	require.NoError(t, run())

	derived, err := generate(smallCheckout())
	require.NoError(t, err)
	for path, want := range derived {
		got, err := os.ReadFile(path)
		require.NoError(t, err)
		require.Equal(t, want, string(got), path)
	}
}

func TestRunWritesNothingOutsideACheckout(t *testing.T) {
	t.Chdir(t.TempDir())
	require.ErrorIs(t, run(), os.ErrNotExist)
	entries, err := os.ReadDir(".")
	require.NoError(t, err)
	require.Empty(t, entries)
}

func TestRunReportsAFileThatItCannotWrite(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.CopyFS(".", smallCheckout()))
	require.NoError(t, os.Mkdir("policy/rbac.yaml", 0o755))
	require.ErrorContains(t, run(), "policy/rbac.yaml")
}
