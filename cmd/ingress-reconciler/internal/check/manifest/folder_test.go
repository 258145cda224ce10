package manifest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// files maps names to texts. A text of "-> TARGET" is a link.
type files map[string]string

// enter writes the files to a new folder, and makes that the current one.
func (f files) enter(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range f {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			require.NoError(t, os.Symlink(target, name))
		} else {
			require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
		}
	}
}

func TestFolderGivesEachManifestOnce(t *testing.T) {
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"nested files":       {files{"a/b.YML": ingressHead, "c.json": serviceJSON, "d.txt": serviceJSON}, "route a/web at a/b.YML:1\nservice a/web"},
		"a hidden folder":    {files{".git/a.yaml": ingressHead, "b.yaml": ""}, ""},
		"links and a loop":   {files{".store/a.yaml": ingressHead, "b": "-> .store", "c": "-> .store", "loop": "-> ."}, "route a/web at b/a.yaml:1"},
		"dangling links":     {files{"a.yaml": "-> gone", "b": "-> gone"}, "a.yaml:1: it was not checked, as it is a link that leads nowhere"},
		"excluded":           {files{"x/tests/bad/a.yaml": ingressHead, "x/a.old.yaml": ingressHead, "bad/a.yaml": ingressHead}, "route a/web at bad/a.yaml:1"},
		"a Kustomize folder": {files{"kustomization.yaml": "", "a/b.yaml": ingressHead + "---\n" + serviceHead}, "route a/web at a/b.yaml:1 unrendered\nuncertain a"},
		"a chart": {
			files{"app/Chart.yaml": "", "app/templates/a.yaml": ingressHead},
			"the templates of the chart app were passed over: check them with helm template app | ingress-reconciler check -f -",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c.files.enter(t)
			set, err := Read([]string{"."}, nil, Options{Namespace: "a", Exclude: []string{"**/tests/bad/**", "*.old.yaml"}})
			require.NoError(t, err)
			assert.Equal(t, c.want, describe(set))
		})
	}
}

func TestAFileInAKustomizeFolderCanBeTakenAsItStands(t *testing.T) {
	files{"kustomization.yaml": "", "a.yaml": serviceHead}.enter(t)
	for ignore, want := range map[bool]string{false: "uncertain a", true: "service a/web"} {
		set, err := Read([]string{"a.yaml"}, nil, Options{Namespace: "a", IgnoreKustomize: ignore})
		require.NoError(t, err)
		assert.Equal(t, want, describe(set))
	}
}

func TestReadFailsOnAPathWithNoManifest(t *testing.T) {
	files{"docs/a.md": ""}.enter(t)
	_, err := Read([]string{"docs"}, nil, Options{})
	require.EqualError(t, err, "docs holds no .yaml, .yml or .json file")
	_, err = Read([]string{"none.yaml"}, nil, Options{})
	assert.ErrorIs(t, err, os.ErrNotExist)
}
