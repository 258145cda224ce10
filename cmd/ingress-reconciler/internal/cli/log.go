package cli

import (
	"context"
	"io"
	"log/slog"
	"time"

	"github.com/lmittmann/tint"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"
)

type logFlags struct {
	level, format string
}

func (l *logFlags) flags(f *pflag.FlagSet) {
	l.level, l.format = "info", "auto"
	f.Var(oneOf(&l.level, "debug", "info", "warn", "error"), "log-level", "least severe level to log")
	f.Var(oneOf(&l.format, "auto", "text", "json"), "log-format", "auto is text on a terminal, else json")
}

// logger writes to a terminal if that is set. With tableFollows, text logs leave
// out what the table is about to show.
func (l *logFlags) logger(w io.Writer, terminal, tableFollows bool) *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(l.level))
	var handler slog.Handler = slog.NewJSONHandler(controlEscaper{w}, &slog.HandlerOptions{Level: level})
	if l.format == "text" || l.format == "auto" && terminal {
		handler = tint.NewTextHandler(w, &tint.Options{
			Level: level, TimeFormat: time.TimeOnly, NoColor: !terminal || !wantsColor(),
			// tint lets colour codes in values through.
			ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
				if kind := attr.Value.Kind(); attr.Key != slog.LevelKey && (kind == slog.KindString || kind == slog.KindAny) {
					attr.Value = slog.StringValue(printable(attr.Value.String()))
				}
				return attr
			},
		})
		if terminal && tableFollows && level > slog.LevelDebug {
			handler = withoutResults{handler}
		}
	}
	if level == slog.LevelDebug {
		klog.SetSlogLogger(slog.New(handler))
	}
	return slog.New(handler)
}

// withoutResults drops the line that is logged for each route.
type withoutResults struct{ slog.Handler }

func (h withoutResults) Handle(ctx context.Context, record slog.Record) error {
	if record.Message == "Evaluated route" {
		return nil
	}
	return h.Handler.Handle(ctx, record)
}
