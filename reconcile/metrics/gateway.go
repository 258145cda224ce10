package metrics

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/transport"
)

// Gateway says where metrics go.
type Gateway struct {
	URL string
	Job string
	// Labels and Scope complete the grouping key. Scope is empty for a run over
	// the whole cluster.
	Labels map[string]string
	Scope  string
	// Transport holds the TLS settings and credentials.
	Transport transport.Config
	// Timeout bounds one Push.
	Timeout time.Duration
}

// normalized checks the URL, and moves any credentials from it into the Transport.
func (g Gateway) normalized() (Gateway, error) {
	address, err := url.Parse(g.URL)
	if err != nil || !isBaseURL(address) {
		return Gateway{}, errors.New("the Pushgateway URL must look like http://host:9091")
	}
	if address.User != nil {
		g.Transport.Username = address.User.Username()
		g.Transport.Password, _ = address.User.Password()
		address.User = nil
	}
	g.URL = strings.TrimRight(address.String(), "/")
	return g, nil
}

// isBaseURL reports whether an HTTP request's path can be appended to the address.
func isBaseURL(address *url.URL) bool {
	isHTTP := address.Scheme == "http" || address.Scheme == "https"
	endsWithPath := address.RawQuery == "" && address.Fragment == ""
	return isHTTP && address.Host != "" && endsWithPath
}

var (
	labelName      = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9_]*$`)
	reservedLabels = slices.Concat([]string{"job", "scope", "outcome"}, routeLabels)
)

// groupingKey returns the labels that name the group in the Pushgateway.
func (g Gateway) groupingKey() (map[string]string, error) {
	group := map[string]string{"job": g.Job}
	for name, value := range g.Labels {
		usable := labelName.MatchString(name) && !slices.Contains(reservedLabels, name)
		if !usable {
			return nil, fmt.Errorf("%q cannot be a push label: it is reserved, or not a Prometheus label name", name)
		}
		group[name] = value
	}
	if g.Scope != "" {
		group["scope"] = g.Scope
	}
	for name, value := range group {
		// A value that is empty or only dots would vanish from the URL's path, and change the group.
		if strings.Trim(value, ".") == "" {
			return nil, fmt.Errorf("push label %s needs a value", name)
		}
	}
	return group, nil
}

func (g Gateway) httpClient() (*http.Client, error) {
	roundTripper, err := transport.New(&g.Transport)
	if err != nil {
		return nil, fmt.Errorf("set up the Pushgateway client: %w", err)
	}
	return &http.Client{
		Transport: roundTripper,
		// A redirect can turn the PUT into a GET that succeeds, and takes the credentials along.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, nil
}

// pathFixer corrects the push library's escaping. It writes a space in a label as
// "+", which in a path stays a plus sign and so names another group.
type pathFixer struct{ *http.Client }

func (c pathFixer) Do(request *http.Request) (*http.Response, error) {
	escaped := strings.ReplaceAll(request.URL.EscapedPath(), "+", "%20")
	path, err := url.PathUnescape(escaped)
	if err != nil {
		return nil, err
	}
	request.URL.RawPath = escaped
	request.URL.Path = path
	return c.Client.Do(request)
}
