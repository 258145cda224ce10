package cli

import (
	"context"
	"fmt"
	"runtime/debug"
)

func versionCommand() command {
	return command{
		name:     "version",
		summary:  "Print the version.",
		examples: "\n  ingress-reconciler version",
		run: func(_ context.Context, c console, _ []string) error {
			printVersion(c)
			return nil
		},
	}
}

func printVersion(c console) { fmt.Fprintln(c.out, binaryName, c.version) }

// versionOrModule falls back on the module's version, which `go install` records.
func versionOrModule(version string) string {
	if info, known := debug.ReadBuildInfo(); known && version == "" {
		return info.Main.Version
	}
	return version
}
