//go:build !unix

package stack

import (
	"context"
	"os"
)

// lock does nothing here. Two processes may build the same program, which only costs time.
func lock(context.Context, *os.File) error { return nil }
