// Command ingress-reconciler keeps the backends of annotated Ingresses on the
// Services that their label selectors choose.
package main

import (
	"os"
	"runtime"
	"runtime/debug"

	"github.com/myorg/ingress-reconciler/cmd/ingress-reconciler/internal/cli"
)

// version is set in release builds, with -ldflags="-X main.version=...".
var version string

func main() {
	ballast := tuneCollector()
	code := cli.Main(version)
	runtime.KeepAlive(ballast)
	os.Exit(code)
}

// tuneCollector lets the heap grow by 25% plus 8 MiB between collections, in place
// of doubling. The fixed part keeps small runs fast. Go has no setting for it, so it
// is 25% of a ballast: 32 MiB that are never touched, and so never resident.
func tuneCollector() (ballast []byte) {
	tunedByUser := os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != ""
	if tunedByUser {
		return nil
	}
	debug.SetGCPercent(25)
	return make([]byte, 32<<20)
}
