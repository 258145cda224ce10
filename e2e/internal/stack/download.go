package stack

import (
	"context"
	"os"
)

// Download fetches the modules of the checkout and of the current programs, so that all
// of them can be built later with no network.
func Download(ctx context.Context) error {
	for _, dir := range []string{Root(), apiServer.moduleDir(), fluxController.moduleDir()} {
		if _, err := goCommand(ctx, dir, "mod", "download"); err != nil {
			return err
		}
	}
	// Outside any module, so that no go.sum is changed.
	_, err := goCommand(ctx, os.TempDir(), "mod", "download", fluxSources)
	return err
}
