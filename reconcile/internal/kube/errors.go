package kube

import (
	"crypto/tls"
	"errors"
	"net/http"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Retriable reports whether the same request might succeed later.
func Retriable(err error) bool {
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		var untrusted *tls.CertificateVerificationError
		return err != nil && !errors.As(err, &untrusted)
	}
	if Refused(err) {
		return false
	}
	switch code := status.Status().Code; code {
	case http.StatusTooManyRequests, http.StatusRequestTimeout, http.StatusGone:
		return true
	default:
		return code >= http.StatusInternalServerError || ownPolicyFailed(status.Status().Message)
	}
}

// TimedOut reports whether a request, or an admission webhook on its way, got no
// answer in time.
func TimedOut(err error) bool {
	if errors.Is(err, errNoAnswer) {
		return true
	}
	if !Retriable(err) {
		return false
	}
	return apierrors.IsTimeout(err) || webhookTimedOut.MatchString(err.Error())
}

// KyvernoFailed reports whether the API server got no answer from a webhook of Kyverno.
func KyvernoFailed(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && kyvernoFailed.MatchString(status.Error())
}

// KyvernoUnreachable reports whether the API server could not even connect to
// Kyverno, which no route can cause.
func KyvernoUnreachable(err error) bool {
	return KyvernoFailed(err) && noConnection.MatchString(err.Error())
}

// OwnWebhookFailed reports whether the API server got no answer from the webhook of our resolving policy.
func OwnWebhookFailed(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && ownWebhookFailed.MatchString(status.Error())
}

// Conflict reports whether the API server itself says that an object has changed since it was read.
func Conflict(err error) bool { return apierrors.IsConflict(err) && !FromProxy(err) && !Refused(err) }

// OverLimit reports whether a message of Kyverno says that a route is too costly to evaluate.
func OverLimit(message string) bool {
	return strings.Contains(message, "limit exceeded") || strings.Contains(message, "cost budget exceeded")
}

// Denied reports whether an admission policy turned a write down.
func Denied(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || ownPolicyFailed(status.Error()) {
		return false
	}
	return deniedByWebhook.MatchString(status.Error()) || deniedByNativePolicy.MatchString(status.Error())
}

// FromProxy reports whether an error reply lacks the Status that the API server
// sends about an object. Its code then says nothing of the object.
func FromProxy(err error) bool { return apierrors.IsUnexpectedServerError(err) }

// Missing reports whether the API server itself says that an object does not exist.
func Missing(err error) bool { return apierrors.IsNotFound(err) && !FromProxy(err) }

// Refused reports whether a write was turned down for what the object holds, as
// opposed to a fault of the cluster or of our own permissions. A tenant can
// cause the first and must not be able to pass it off as the second.
func Refused(err error) bool {
	var status apierrors.APIStatus
	if !errors.As(err, &status) || ownPolicyFailed(status.Status().Message) {
		return false
	}
	message := status.Status().Message
	switch {
	case Denied(err):
		return true
	case apierrors.IsForbidden(err):
		return !deniedByRBAC.MatchString(message)
	default:
		tooLarge := apierrors.IsRequestEntityTooLargeError(err) || strings.HasPrefix(message, "etcdserver: request is too large")
		return tooLarge || apierrors.IsInvalid(err)
	}
}

// ownPolicyFailed tells a failed Service lookup, which Kyverno reports as a
// denial, from a route that is too large for Kyverno to evaluate.
func ownPolicyFailed(message string) bool {
	return deniedByOwnPolicy.MatchString(message) && !OverLimit(message)
}

// Brief returns an error's message on one line. The classic policies quote a whole
// expression before they say why a lookup failed, and that part is left out.
func Brief(err error) string {
	oneLine := strings.Join(strings.Fields(err.Error()), " ")
	return classicLookup.ReplaceAllString(oneLine, "$1: $2")
}

var classicLookup = regexp.MustCompile(`^(.*?-classic-\w+" denied the request): .*(failed to GET resource with raw url.*)$`)

// ownWebhook is a pattern for the end of the name of our resolving policy's webhook.
const ownWebhook = `kyverno\.svc-fail-finegrained-ingress-reconciler-([a-z]+-)?resolve`

// The API server gives these cases no status reason of their own. Each pattern
// is anchored before any text that a tenant's policy could supply.
var (
	deniedByWebhook      = regexp.MustCompile(`^admission webhook "[^"]*" denied the request`)
	deniedByOwnPolicy    = regexp.MustCompile(`^admission webhook "[^"]*` + ownWebhook + `" denied the request`)
	deniedByNativePolicy = regexp.MustCompile(`^\S+ "[^"]*" is forbidden: ValidatingAdmissionPolicy `)
	webhookTimedOut      = regexp.MustCompile(`failed calling webhook .*(deadline exceeded|Timeout exceeded|i/o timeout|handshake timeout)`)
	kyvernoFailed        = regexp.MustCompile(`^Internal error occurred: failed calling webhook "[^"]*kyverno\.svc-fail[^"]*"`)
	ownWebhookFailed     = regexp.MustCompile(`^Internal error occurred: failed calling webhook "[^"]*` + ownWebhook + `"`)
	noConnection         = regexp.MustCompile(`dial tcp|no endpoints available|service "[^"]*" not found|tls: |x509: `)
	deniedByRBAC         = regexp.MustCompile(`^\S+( "[^"]*")? is forbidden: User "`)
)
