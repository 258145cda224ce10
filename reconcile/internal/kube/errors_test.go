package kube

import (
	"crypto/tls"
	"errors"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestErrorsAreRetriedRefusedOrNeither(t *testing.T) {
	status := func(code int32, message string) error {
		return &apierrors.StatusError{ErrStatus: metav1.Status{Code: code, Message: message}}
	}
	const own = `admission webhook "mpol.validate.kyverno.svc-fail-finegrained-ingress-reconciler-resolve" denied the request: `
	const other = `admission webhook "other.example.com" denied the request: `
	for name, c := range map[string]struct {
		err                error
		retriable, refused bool
	}{
		"dropped connection":      {io.ErrUnexpectedEOF, true, false},
		"too many requests":       {status(429, ""), true, false},
		"webhook is down":         {status(500, `Internal error occurred: failed calling webhook "x"`), true, false},
		"our lookup failed":       {status(400, own+"failed to list resource"), true, false},
		"too costly to evaluate":  {status(400, own+"actual cost limit exceeded"), false, true},
		"over the cost budget":    {status(400, own+"per-request cost budget exceeded"), false, true},
		"another policy":          {status(400, other+"no"), false, true},
		"a denial with code 500":  {status(500, other+"no"), false, true},
		"a denial posing as ours": {status(400, other+own), false, true},
		"a denial posing as RBAC": {status(403, other+`x "y" is forbidden: User "z"`), false, true},
		"a native policy":         {status(401, `ingresses.networking.k8s.io "a" is forbidden: ValidatingAdmissionPolicy 'p' denied`), false, true},
		"no room for the stamp":   {status(422, "metadata.annotations: Too long"), false, true},
		"missing RBAC":            {status(403, `ingresses.networking.k8s.io "a" is forbidden: User "u" cannot patch`), false, false},
		"expired token":           {status(401, "Unauthorized"), false, false},
	} {
		assert.Equal(t, c.retriable, Retriable(c.err), name)
		assert.Equal(t, c.refused, Refused(c.err), name)
	}
}

func TestUntrustedCertificateIsNotRetried(t *testing.T) {
	assert.False(t, Retriable(&tls.CertificateVerificationError{Err: io.EOF}))
	assert.False(t, Retriable(nil))
}

func TestWebhookFailuresAreToldApart(t *testing.T) {
	failed := func(webhook, cause string) error {
		return apierrors.NewInternalError(errors.New(`failed calling webhook "` + webhook + `": ` + cause))
	}
	const kyverno = "mutate.kyverno.svc-fail"
	posing := apierrors.NewBadRequest(`admission webhook "x" denied the request: ` + failed(kyverno, "dial tcp: i/o timeout").Error())
	type verdict struct{ timedOut, kyvernoFailed, unreachable, denied bool }
	for name, tc := range map[string]struct {
		err  error
		want verdict
	}{
		"no error":                 {nil, verdict{}},
		"the API server timed out": {apierrors.NewTimeoutError("", 0), verdict{timedOut: true}},
		"Kyverno is slow":          {failed(kyverno, "context deadline exceeded"), verdict{timedOut: true, kyvernoFailed: true}},
		"Kyverno is down":          {failed(kyverno, "no endpoints available"), verdict{kyvernoFailed: true, unreachable: true}},
		"another webhook is down":  {failed("example.com", "no endpoints available"), verdict{}},
		"a denial posing as those": {posing, verdict{denied: true}},
	} {
		assert.Equal(t, tc.want, verdict{TimedOut(tc.err), KyvernoFailed(tc.err), KyvernoUnreachable(tc.err), Denied(tc.err)}, name)
	}
}

func TestBriefIsOneLineWithoutTheClassicExpression(t *testing.T) {
	const denied = `admission webhook "ingress-reconciler-classic-resolve" denied the request: `
	assert.Equal(t, "a b", Brief(errors.New(" a\n\t b")))
	assert.Equal(t, denied+"failed to GET resource with raw url: /x", Brief(errors.New(denied+"{{ a\n| b }}: failed to GET resource with raw url: /x")))
}

func TestOnlyOurResolvingWebhookCanShowThatKyvernoIsDown(t *testing.T) {
	for webhook, want := range map[string]bool{
		"mpol.validate.kyverno.svc-fail-finegrained-ingress-reconciler-resolve":  true,
		"mutate.kyverno.svc-fail-finegrained-ingress-reconciler-classic-resolve": true,
		"vpol.validate.kyverno.svc-fail-finegrained-freeze":                      false,
		"mutate.kyverno.svc-fail": false,
	} {
		err := apierrors.NewInternalError(errors.New(`failed calling webhook "` + webhook + `": no endpoints available`))
		assert.Equal(t, want, OwnWebhookFailed(err), webhook)
	}
}
