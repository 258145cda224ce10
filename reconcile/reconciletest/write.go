package reconciletest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// answerForObject answers every request but a list or a watch.
func (s *Server) answerForObject(r Request) (Object, error) {
	if r.Method == http.MethodPost {
		return s.create(r)
	}
	stored := s.objects[r.key()]
	switch {
	case stored == nil:
		return nil, apierrors.NewNotFound(r.groupResource(), r.Name)
	case r.Method == http.MethodGet:
		return stored, nil
	case r.Method == http.MethodDelete:
		return s.delete(r, stored)
	default:
		return s.update(r, stored)
	}
}

func (s *Server) create(r Request) (Object, error) {
	object, err := r.decode(r.readBody())
	if err != nil {
		return nil, err
	}
	r.Name = object.GetName()
	if s.objects[r.key()] != nil {
		return nil, apierrors.NewAlreadyExists(r.groupResource(), r.Name)
	}
	if r.Verb != "dry-run" {
		s.store(r.key(), object)
	}
	return object, nil
}

// update is the only write that goes through admission.
func (s *Server) update(r Request, stored Object) (Object, error) {
	body, err := r.applyTo(stored)
	if err != nil {
		return nil, r.invalid()
	}
	object, err := r.decode(body)
	if err != nil {
		return nil, err
	}
	if object.GetResourceVersion() != stored.GetResourceVersion() {
		return nil, r.conflict()
	}
	if err := s.admit(r.URL.Query().Get("fieldManager"), object, stored); err != nil {
		return nil, err
	}
	if r.Verb != "dry-run" {
		s.store(r.key(), object)
	}
	return object, nil
}

// delete insists on a precondition, so that no test passes with a blind delete.
func (s *Server) delete(r Request, stored Object) (Object, error) {
	precondition := `"resourceVersion":"` + stored.GetResourceVersion() + `"`
	if !bytes.Contains(r.readBody(), []byte(precondition)) {
		return nil, r.conflict()
	}
	if r.Verb != "dry-run" {
		s.remove(r.key())
	}
	return stored, nil
}

// applyTo returns the JSON of the object as the request would leave it.
func (r Request) applyTo(stored Object) ([]byte, error) {
	body := r.readBody()
	if r.Method != http.MethodPatch {
		return body, nil
	}
	if r.Header.Get("Content-Type") != string(types.JSONPatchType) {
		return jsonpatch.MergePatch(marshal(stored), body)
	}
	patch, err := jsonpatch.DecodePatch(body)
	if err != nil {
		return nil, err
	}
	return patch.Apply(marshal(stored))
}

func (r Request) decode(body []byte) (Object, error) {
	kind, known := kinds[r.Resource]
	if !known {
		return nil, apierrors.NewMethodNotSupported(r.groupResource(), r.Verb)
	}
	object := clone(kind.empty)
	if err := json.Unmarshal(body, object); err != nil {
		return nil, r.invalid()
	}
	object.SetNamespace(r.Namespace)
	return object, nil
}

func (r Request) readBody() []byte {
	body, _ := io.ReadAll(r.Body)
	return body
}

func (r Request) groupResource() schema.GroupResource {
	return schema.GroupResource{Resource: r.Resource}
}

func (r Request) conflict() error {
	return apierrors.NewConflict(r.groupResource(), r.Name, errors.New("it has changed"))
}

func (r Request) invalid() error {
	return apierrors.NewInvalid(schema.GroupKind{}, r.Name, nil)
}
