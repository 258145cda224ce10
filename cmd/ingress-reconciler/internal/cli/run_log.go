package cli

import (
	"io"
	"log/slog"

	"github.com/spf13/pflag"
	"k8s.io/klog/v2"

	"github.com/myorg/ingress-reconciler/cmd/ingress-reconciler/internal/term"
)

type logFlags struct {
	level  string
	format term.LogFormat
}

func (l *logFlags) define(f *pflag.FlagSet) {
	l.level = "info"
	l.format = term.LogAuto
	f.Var(oneOf(&l.level, "debug", "info", "warn", "error"), "log-level", "least severe level to log")
	f.Var(oneOf(&l.format, term.LogAuto, term.LogText, term.LogJSON), "log-format", "auto is text on a terminal, else json")
}

// logger takes in client-go's log too, at the level debug.
func (l *logFlags) logger(w io.Writer, onTerminal, tableFollows bool) *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(l.level)) // The flag takes only slog's own names.
	log := slog.New(term.NewLogHandler(w, term.LogOptions{
		Level:        level,
		Format:       l.format,
		Terminal:     onTerminal,
		TableFollows: tableFollows,
	}))
	if level == slog.LevelDebug {
		klog.SetSlogLogger(log)
	}
	return log
}
