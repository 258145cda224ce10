package cli

import (
	"fmt"
	"io"
	"sync"
	"time"
)

// statusLine keeps a progress line below the log lines that are written through
// it. Runs of under a second never show one.
type statusLine struct {
	mutex    sync.Mutex
	terminal io.Writer
	showFrom time.Time
	text     string
}

const eraseLine = "\r\x1b[K"

func newStatusLine(terminal io.Writer) *statusLine {
	return &statusLine{terminal: terminal, showFrom: time.Now().Add(time.Second)}
}

func (s *statusLine) Write(line []byte) (int, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.text == "" {
		return s.terminal.Write(line)
	}
	_, err := fmt.Fprintf(s.terminal, "%s%s%s", eraseLine, line, s.text)
	return len(line), err
}

func (s *statusLine) progress(done, total int) {
	switch {
	case done == total:
		s.clear()
	case time.Now().After(s.showFrom):
		s.show(fmt.Sprintf("Repairing: %d of %d (%d%%)", done, total, 100*done/total))
	}
}

func (s *statusLine) clear() {
	if s != nil {
		s.show("")
	}
}

func (s *statusLine) show(text string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if text != s.text {
		s.text = text
		fmt.Fprint(s.terminal, eraseLine, text)
	}
}
