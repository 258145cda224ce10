// Package reconciletest is a fake cluster for unit tests: as much of an API server
// as the binary uses, with the selector package's admission in the place of Kyverno.
//
// Objects are addressed by their resource and an ID, which is NAMESPACE/NAME, or
// NAME for an object that has no namespace.
package reconciletest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/myorg/ingress-reconciler/selector/route"
)

// Server is the API server. As an http.RoundTripper it needs no network, so tests
// can run on synctest's clock. It is safe for concurrent use.
type Server struct {
	mutex sync.Mutex
	// policy is nil while no policy is in force.
	policy     *route.Config
	fault      Fault
	watchLimit time.Duration
	objects    map[key]Object
	// history has one entry for each resource version.
	history []change
	// changed is closed and replaced whenever the history grows.
	changed  chan struct{}
	requests []Request
}

// NewServer returns an empty server with the policy in force.
func NewServer() *Server {
	return &Server{
		policy:  defaultPolicy(),
		fault:   Fail(nil),
		objects: map[key]Object{},
		changed: make(chan struct{}),
	}
}

// Config returns the configuration of a client that reaches the server in process.
func (s *Server) Config() *rest.Config {
	return &rest.Config{Host: "http://in-process", Transport: s, QPS: -1}
}

// RoundTrip records a request, and answers it unless the injected fault does.
func (s *Server) RoundTrip(r *http.Request) (*http.Response, error) {
	request := parseRequest(r)
	s.mutex.Lock()
	s.requests = append(s.requests, request)
	fault := s.fault
	s.mutex.Unlock()

	if err := fault(request); err != nil {
		return errorResponse(err)
	}
	body, err := s.Answer(request)
	if err != nil {
		return errorResponse(err)
	}
	return jsonResponse(http.StatusOK, body), nil
}

// ServeHTTP is RoundTrip over a connection. A fault that is no API status drops the connection.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	response, err := s.RoundTrip(r)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	defer response.Body.Close()
	maps.Copy(w.Header(), response.Header)
	w.WriteHeader(response.StatusCode)
	stream := flushingWriter{w}
	// A client waits for the header before it counts a watch as open.
	_, _ = stream.Write(nil)
	_, _ = io.Copy(stream, response.Body)
}

// Answer carries out a request. A fault can call it to store a write whose reply is lost.
func (s *Server) Answer(r Request) (io.ReadCloser, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch r.Verb {
	case "watch":
		reader, writer := io.Pipe()
		go s.watch(r, writer)
		return reader, nil
	case "list":
		return jsonBody(s.list(r)), nil
	}
	object, err := s.answerForObject(r)
	if err != nil {
		return nil, err
	}
	return jsonBody(object), nil
}

// errorResponse sends an API status as a reply. Any other error is the transport's.
func errorResponse(err error) (*http.Response, error) {
	failure, isStatus := errors.AsType[*apierrors.StatusError](err)
	if !isStatus {
		return nil, err
	}
	status := failure.Status()
	status.APIVersion = "v1"
	status.Kind = "Status"
	return jsonResponse(int(status.Code), jsonBody(status)), nil
}

func jsonResponse(code int, body io.ReadCloser) *http.Response {
	return &http.Response{StatusCode: code, Header: http.Header{"Content-Type": {"application/json"}}, Body: body}
}

func jsonBody[T any](value T) io.ReadCloser {
	return io.NopCloser(bytes.NewReader(marshal(value)))
}

func marshal[T any](value T) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return text
}

type flushingWriter struct{ response http.ResponseWriter }

func (w flushingWriter) Write(data []byte) (int, error) {
	written, err := w.response.Write(data)
	if err != nil {
		return written, err
	}
	return written, http.NewResponseController(w.response).Flush()
}
