//go:build e2e && ship

package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// providers names the provider as conda-forge installs it.
const providers = `terraform {
  required_providers {
    kubernetes = { source = "registry.terraform.io/hashicorp/kubernetes" }
  }
}
`

var (
	hclBlock = regexp.MustCompile("(?s)```hcl\n(.*?)```")
	// recipeSettings matches the lines that tell the provider what to leave alone.
	recipeSettings = regexp.MustCompile(`(?m)^ *(ignore_annotations|ignore_changes|computed_fields) = .*\n`)
)

// module is a folder in which OpenTofu manages the routes of a namespace.
type module struct {
	suite.Namespace
	dir string
}

// newModule takes the provider from the folder that tofu was installed to, and so needs no network.
func newModule(ns suite.Namespace) module {
	program, err := exec.LookPath("tofu")
	require.NoError(ns.T, err)
	program, err = filepath.EvalSymlinks(program)
	require.NoError(ns.T, err)
	m := module{Namespace: ns, dir: filepath.Dir(suite.WriteFile(ns.T, "providers.tf", providers))}
	m.tofu(0, "init", "-plugin-dir="+filepath.Join(filepath.Dir(program), "..", "plugins"))
	return m
}

// tofu requires the exit code, and returns what was printed as errors.
func (m module) tofu(code int, args ...string) string {
	m.T.Helper()
	cmd := exec.CommandContext(m.T.Context(), "tofu", append(args, "-no-color", "-input=false")...)
	cmd.Dir = m.dir
	cmd.Env = append(os.Environ(), "KUBE_CONFIG_PATH="+suite.Cluster().Kubeconfig, "TF_CLI_CONFIG_FILE="+os.DevNull)
	return suite.Start(m.T, cmd).Wait(code).Stderr.String()
}

// apply writes the code, with the module's namespace in place of shop, and applies it.
func (m module) apply(exitCode int, code string) string {
	m.T.Helper()
	code = strings.ReplaceAll(code, `"shop"`, strconv.Quote(m.Name))
	require.NoError(m.T, os.WriteFile(filepath.Join(m.dir, "main.tf"), []byte(code), 0o600))
	return m.tofu(exitCode, "apply", "-auto-approve")
}

func (m module) requireEmptyPlan() {
	m.T.Helper()
	m.tofu(0, "plan", "-detailed-exitcode")
}

// This applies the code in docs/gitops.md.
func TestShipOpenTofu(t *testing.T) {
	block := hclBlock.FindStringSubmatch(suite.ReadFile(t, suite.InRoot("docs", "gitops.md")))
	require.NotNil(t, block)
	recipe := block[1]
	require.Len(t, recipeSettings.FindAllString(recipe, -1), 3)

	guarded := stack.Policies(route.CEL)
	guarded.PlaceholderGuard = true
	suite.UsePolicies(t, guarded)
	m := newModule(suite.NewNamespace(t))
	// web is a kubernetes_ingress_v1, and api a kubernetes_manifest.
	names := []string{"web", "api"}
	for _, name := range names {
		m.AddService(name+"-1", "app="+name)
		m.AddService(name+"-spare", "app=spare")
	}
	m.apply(0, recipe)
	created := map[string]types.UID{"web": m.Get("web").UID, "api": m.Get("api").UID}
	requireRoutes := func(path, suffix string) {
		t.Helper()
		for _, name := range names {
			stored := m.Get(name)
			require.Equal(t, created[name], stored.UID, "%s must not be re-created", name)
			require.Equal(t, stack.Path(path, name+suffix), stored.Spec.Rules[0].HTTP.Paths[0])
		}
	}
	requireRoutes("/", "-1")
	m.requireEmptyPlan()

	t.Log("a repair is no drift")
	for _, name := range names {
		m.ReplaceService(name+"-1", name+"-2", "app="+name)
	}
	require.Equal(t, 2, suite.Run(t, 0, "-n", m.Name).Summary["repaired"])
	m.requireEmptyPlan()
	requireRoutes("/", "-2")

	t.Log("pins and pauses outlast an edit of the path and of the annotations")
	for _, name := range names {
		suite.AsAdmin(t, 0, "pin", m.Name+"/"+name, "--to="+name+"-spare")
	}
	suite.AsAdmin(t, 0, "pause", "-n", m.Name, "--all")
	pause := m.Get("web").Annotations[guarded.PauseKey()]
	require.NotEmpty(t, pause)
	requirePinnedAndPaused := func(path string) {
		t.Helper()
		requireRoutes(path, "-spare")
		for _, name := range names {
			assert.Contains(t, m.Get(name).Annotations[guarded.PinsKey()], name+"-spare")
			assert.Equal(t, pause, m.Get(name).Annotations[guarded.PauseKey()], name)
		}
	}
	edited := strings.NewReplacer(`"/"`, `"/new"`, "annotations = { ", `annotations = { team = "edge", `).Replace(recipe)
	m.apply(0, edited)
	requirePinnedAndPaused("/new")
	for _, name := range names {
		assert.Equal(t, "edge", m.Get(name).Annotations["team"], name)
	}
	m.requireEmptyPlan()

	t.Log("they outlast an apply without the recipe, which never converges")
	bare := recipeSettings.ReplaceAllString(edited, "")
	assert.Contains(t, m.apply(1, bare), "Provider produced inconsistent result")
	requirePinnedAndPaused("/new")
	m.tofu(2, "plan", "-detailed-exitcode", "-target=kubernetes_ingress_v1.web")

	t.Log("the commands lift them, and the recipe converges again")
	for _, name := range names {
		suite.AsAdmin(t, 0, "unpin", m.Name+"/"+name)
	}
	suite.AsAdmin(t, 0, "resume", "-n", m.Name, "--all")
	m.apply(0, edited)
	m.requireEmptyPlan()
	requireRoutes("/new", "-2")
	for _, name := range names {
		assert.NotContains(t, m.Get(name).Annotations, guarded.PauseKey())
	}
}
