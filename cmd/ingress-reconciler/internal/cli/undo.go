package cli

import (
	"context"

	"github.com/myorg/ingress-reconciler/reconcile/inspect"
)

func undoCommand() command {
	p := &pinFlags{}
	return command{
		name:    "undo",
		usage:   "ROUTE [flags]",
		summary: "Take back a route's last move, by pinning it to the Services that it left.",
		examples: `
  ingress-reconciler undo team-a/web --dry-run
  ingress-reconciler undo team-a/web

  # Later, give it back to its selector.
  ingress-reconciler unpin team-a/web`,
		groups:      p.groups(oneRoute, p.defineOutput),
		minOperands: 1,
		maxOperands: 1,
		run: func(ctx context.Context, c console, operands []string) error {
			return p.run(ctx, c, operands, "undo", undo)
		},
	}
}

func undo(ctx context.Context, inspector *inspect.Inspector, found inspect.Inspection) (pinDocument, error) {
	if found.Unknown != nil {
		return pinDocument{}, found.Unknown
	}
	changes, obstacles, err := inspector.Undo(ctx, found)
	return pinDocument{Changes: changes, Problems: obstacles}, err
}
