package reconciletest

import (
	"errors"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Fault sees a request before the server does. If it returns an error, that is the answer.
type Fault = func(Request) error

// Errors as the API server words them.
var (
	//nolint:staticcheck // The API server's capital.
	ErrForbidden = apierrors.NewForbidden(schema.GroupResource{Resource: "things"}, "", errors.New(`User "u" cannot`))
	ErrInternal  = apierrors.NewInternalError(errors.New("injected"))
)

// Denial is the answer of an admission webhook that turns a write down.
func Denial(message string) error {
	return apierrors.NewBadRequest(`admission webhook "example.com" denied the request: ` + message)
}

// KyvernoError is the answer of an API server that could not call the policy's webhook.
func KyvernoError(cause string) error {
	const webhook = "mpol.validate.kyverno.svc-fail-finegrained-ingress-reconciler-resolve"
	return apierrors.NewInternalError(errors.New(`failed calling webhook "` + webhook + `": ` + cause))
}

// Inject applies a fault to every request, in the place of the last fault.
func (s *Server) Inject(fault Fault) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.fault = fault
}

// InjectOn is Inject for the requests whose description starts with the prefix.
func (s *Server) InjectOn(prefix string, fault Fault) {
	s.Inject(func(r Request) error {
		if strings.HasPrefix(r.String(), prefix) {
			return fault(r)
		}
		return nil
	})
}

// Heal removes the injected fault.
func (s *Server) Heal() { s.Inject(Fail(nil)) }

// Fail answers with an error at once.
func Fail(err error) Fault {
	return func(Request) error { return err }
}

// Takes makes a request last for a while.
func Takes(duration time.Duration) Fault {
	return func(Request) error {
		<-time.After(duration)
		return nil
	}
}

// Hang never answers.
func Hang(r Request) error {
	<-r.Context().Done()
	return r.Context().Err()
}

// HangInWebhook answers as the API server does when a webhook takes its 10 s.
func HangInWebhook(r Request) error {
	select {
	case <-time.After(10 * time.Second):
		return apierrors.NewInternalError(errors.New(`failed calling webhook "slow.example.com": context deadline exceeded`))
	case <-r.Context().Done():
		return r.Context().Err()
	}
}
