package term

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLogFitsWhereItGoes(t *testing.T) {
	const (
		asJSON = `{"level":"INFO","msg":"Evaluated route","name":"a\u202e"}` + "\n"
		asText = `INF Evaluated route name=a\u202e` + "\n"
	)
	t.Setenv("NO_COLOR", "1")
	for name, c := range map[string]struct {
		options LogOptions
		want    string
	}{
		"auto in a pipe":           {LogOptions{Format: LogAuto}, asJSON},
		"auto on a terminal":       {LogOptions{Format: LogAuto, Terminal: true}, asText},
		"text in a pipe":           {LogOptions{Format: LogText, TableFollows: true}, asText},
		"JSON on a terminal":       {LogOptions{Format: LogJSON, Terminal: true, TableFollows: true}, asJSON},
		"a table will say it":      {LogOptions{Format: LogAuto, Terminal: true, TableFollows: true}, ""},
		"debug says it regardless": {LogOptions{Format: LogAuto, Terminal: true, TableFollows: true, Level: slog.LevelDebug}, asText},
	} {
		var out strings.Builder
		record := slog.NewRecord(time.Time{}, slog.LevelInfo, "Evaluated route", 0)
		record.AddAttrs(slog.String("name", "a\u202e"))
		require.NoError(t, NewLogHandler(&out, c.options).Handle(t.Context(), record))
		assert.Equal(t, c.want, out.String(), name)
	}
}

func TestLogKeepsOtherLinesWhenATableFollows(t *testing.T) {
	t.Setenv("NO_COLOR", "1")
	var out strings.Builder
	handler := NewLogHandler(&out, LogOptions{Format: LogText, Terminal: true, TableFollows: true})
	require.NoError(t, handler.Handle(t.Context(), slog.NewRecord(time.Time{}, slog.LevelError, "Run failed", 0)))
	assert.Equal(t, "ERR Run failed\n", out.String())
}
