package term

import (
	"fmt"
	"io"
	"sync"
	"time"
)

const (
	eraseLine = "\r\x1b[K"
	// progressDelay spares short runs a line that would only flicker.
	progressDelay = time.Second
)

// ProgressLine stays below the log lines that are written through it. Until Update
// shows something, it passes them on unchanged. It is safe for concurrent use.
type ProgressLine struct {
	mutex    sync.Mutex
	terminal io.Writer
	showFrom time.Time
	// text is what the line shows now.
	text string
}

// NewProgressLine returns one that shows nothing during its first second.
func NewProgressLine(terminal io.Writer) *ProgressLine {
	return &ProgressLine{terminal: terminal, showFrom: time.Now().Add(progressDelay)}
}

// Write puts a whole log line above the progress line.
func (p *ProgressLine) Write(line []byte) (int, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.text == "" {
		return p.terminal.Write(line)
	}
	_, err := fmt.Fprintf(p.terminal, "%s%s%s", eraseLine, line, p.text)
	return len(line), err
}

// Update shows how many repairs are done, or erases the line once all are.
func (p *ProgressLine) Update(done, total int) {
	switch {
	case done == total:
		p.Erase()
	case time.Now().After(p.showFrom):
		p.show(fmt.Sprintf("Repairing: %d of %d (%d%%)", done, total, 100*done/total))
	}
}

// Erase removes the line, if it shows.
func (p *ProgressLine) Erase() { p.show("") }

func (p *ProgressLine) show(text string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if text != p.text {
		p.text = text
		fmt.Fprint(p.terminal, eraseLine, text)
	}
}
