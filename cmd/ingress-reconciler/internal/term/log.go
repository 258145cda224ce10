package term

import (
	"context"
	"io"
	"log/slog"
	"time"

	"github.com/lmittmann/tint"
)

// LogFormat is how log lines are written.
type LogFormat string

const (
	// LogAuto is LogText on a terminal, and LogJSON anywhere else.
	LogAuto LogFormat = "auto"
	// LogText is for people.
	LogText LogFormat = "text"
	// LogJSON is one object a line.
	LogJSON LogFormat = "json"
)

// LogOptions configure NewLogHandler.
type LogOptions struct {
	Level  slog.Level
	Format LogFormat
	// Terminal is whether the lines end up on one.
	Terminal bool
	// TableFollows is whether a table of the routes will be shown after the log. Text on
	// a terminal then leaves out the line for each route, unless the level is debug.
	TableFollows bool
}

// NewLogHandler returns a handler that lets no control character through.
func NewLogHandler(w io.Writer, options LogOptions) slog.Handler {
	asText := options.Format == LogText || (options.Format == LogAuto && options.Terminal)
	if !asText {
		return slog.NewJSONHandler(controlEscaper{w}, &slog.HandlerOptions{Level: options.Level})
	}
	handler := tint.NewTextHandler(w, &tint.Options{
		Level:       options.Level,
		TimeFormat:  time.TimeOnly,
		NoColor:     !options.Terminal || !wantsColor(),
		ReplaceAttr: printableAttr,
	})
	if options.Terminal && options.TableFollows && options.Level > slog.LevelDebug {
		return withoutRouteLines{handler}
	}
	return handler
}

// printableAttr is needed because tint lets colour codes in values through.
func printableAttr(_ []string, attr slog.Attr) slog.Attr {
	kind := attr.Value.Kind()
	mayHoldText := kind == slog.KindString || kind == slog.KindAny
	if mayHoldText && attr.Key != slog.LevelKey {
		attr.Value = slog.StringValue(Printable(attr.Value.String()))
	}
	return attr
}

// routeMessage is what package reconcile logs for each route.
const routeMessage = "Evaluated route"

type withoutRouteLines struct{ slog.Handler }

func (h withoutRouteLines) Handle(ctx context.Context, record slog.Record) error {
	if record.Message == routeMessage {
		return nil
	}
	return h.Handler.Handle(ctx, record)
}
