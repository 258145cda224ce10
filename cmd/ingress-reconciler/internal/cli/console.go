package cli

import (
	"io"

	"github.com/myorg/ingress-reconciler/cmd/ingress-reconciler/internal/term"
)

// console is what a command gets from its process.
type console struct {
	in       io.Reader
	out, err io.Writer
	getenv   func(string) string
	version  string
	cluster  *clusterFlags
}

func (c console) inPod() bool { return c.getenv("KUBERNETES_SERVICE_HOST") != "" }

// note tells the user something on stderr, beside the output.
func (c console) note(text string) {
	screen := term.NewScreen(c.err)
	screen.Text(text)
	_ = screen.Flush() // There is nowhere left to report to.
}

// noteUsing tells the user of the settings that no flag gave, if there are any.
func (c console) noteUsing(settings string) {
	if settings != "" {
		c.note("Using " + settings + ".")
	}
}
