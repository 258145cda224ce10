package stack

import (
	"context"
	"encoding/json"
	"net/http"
	"path/filepath"
)

// fluxSources has the CRDs of the sources that the controller reads.
const fluxSources = "github.com/fluxcd/source-controller@v1.9.0"

// StartFlux runs Flux's kustomize-controller. There is no source controller: whoever
// makes a GitRepository serves its archive, and writes its status.
func (s *Stack) StartFlux(ctx context.Context) (*Process, error) {
	own, err := fluxController.source(ctx, fluxController.pkg)
	if err != nil {
		return nil, err
	}
	var sources struct{ Dir string }
	// Outside any module, so that no go.sum is changed.
	text, err := goCommand(ctx, s.Dir, "mod", "download", "-json", fluxSources)
	if err == nil {
		err = json.Unmarshal([]byte(text), &sources)
	}
	for _, module := range []string{own, sources.Dir} {
		if err == nil {
			err = s.applyFolder(ctx, filepath.Join(module, "config", "crd", "bases"))
		}
	}
	if err != nil {
		return nil, err
	}
	address, _ := FreeAddress()
	return s.launch(ctx, fluxController, []string{"--metrics-addr=0", "--health-addr=" + address, "--min-retry-delay=100ms"},
		[]string{"KUBECONFIG=" + s.Kubeconfig, "RUNTIME_NAMESPACE=default"}, Answers(http.DefaultClient, "http://"+address+"/readyz"))
}
