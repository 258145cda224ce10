package reconciletest

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/watch"
)

// silence is an entry of the history after which open watches send nothing more.
const silence watch.EventType = "SILENCE"

// change is an entry of the history.
type change struct {
	event  watch.EventType
	key    key
	object Object
	// code is the HTTP status of an event of the type watch.Error.
	code int
}

// LimitWatches ends each later watch after that long, as a proxy may.
func (s *Server) LimitWatches(limit time.Duration) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.watchLimit = limit
}

// FailWatches ends each open watch with an error event that has this HTTP status.
func (s *Server) FailWatches(code int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.record(change{event: watch.Error, code: code})
}

// SilenceWatches makes each open watch stay open and send nothing more.
func (s *Server) SilenceWatches() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.record(change{event: silence})
}

// record adds to the history, and wakes the watches.
func (s *Server) record(c change) {
	s.history = append(s.history, c)
	if c.object != nil {
		c.object.SetResourceVersion(strconv.Itoa(len(s.history)))
	}
	close(s.changed)
	s.changed = make(chan struct{})
}

func (s *Server) watch(r Request, stream *io.PipeWriter) {
	defer stream.Close()
	seconds, _ := strconv.Atoi(r.URL.Query().Get("timeoutSeconds"))
	version, _ := strconv.Atoi(r.URL.Query().Get("resourceVersion"))
	s.mutex.Lock()
	timeout := time.After(cmp.Or(s.watchLimit, time.Duration(seconds)*time.Second))
	openedAt := len(s.history)
	s.mutex.Unlock()
	for {
		changes, changed := s.changesAfter(version)
		for _, c := range changes {
			version++
			switch {
			case c.event == watch.Error:
				fmt.Fprintf(stream, `{"type":"ERROR","object":{"apiVersion":"v1","kind":"Status","message":"injected","code":%d}}`, c.code)
				return
			case c.event == silence && version > openedAt:
				<-r.Context().Done()
				return
			case r.selects(c.key, c.object):
				fmt.Fprintf(stream, `{"type":%q,"object":%s}`, c.event, marshal(c.object))
			}
		}
		select {
		case <-changed:
		case <-timeout:
			return
		case <-r.Context().Done():
			return
		}
	}
}

// changesAfter also returns a channel that is closed once there are more.
func (s *Server) changesAfter(version int) ([]change, <-chan struct{}) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.history[version:], s.changed
}
