package metrics

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
)

// readGroup returns the values that a Pushgateway holds for a group, by metric
// name. It decodes a group at a time, because a shared one may hold thousands.
func readGroup(ctx context.Context, client *http.Client, url string, labels map[string]string) (map[string]float64, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url+"/api/v1/metrics", nil)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("unexpected status code %d from %s", response.StatusCode, request.URL)
	}
	group, err := findGroup(json.NewDecoder(response.Body), labels)
	if err != nil {
		return nil, fmt.Errorf("%s did not answer as a Pushgateway does: %w", request.URL, err)
	}
	values := map[string]float64{}
	for name, text := range group {
		var family struct {
			Metrics []struct {
				Value float64 `json:",string"`
			}
		}
		// Some members of a group, such as its labels, are not metrics.
		err := json.Unmarshal(text, &family)
		if err == nil && len(family.Metrics) == 1 {
			values[name] = family.Metrics[0].Value
		}
	}
	return values, nil
}

// findGroup returns nil if the reply has no group with those labels.
func findGroup(decoder *json.Decoder, labels map[string]string) (map[string]json.RawMessage, error) {
	opening := []json.Token{json.Delim('{'), "status", "success", "data", json.Delim('[')}
	for _, want := range opening {
		token, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		if token != want {
			return nil, errors.New("no success status")
		}
	}
	for decoder.More() {
		var group map[string]json.RawMessage
		if err := decoder.Decode(&group); err != nil {
			return nil, err
		}
		var found map[string]string
		err := json.Unmarshal(group["labels"], &found)
		if err == nil && maps.Equal(found, labels) {
			return group, nil
		}
	}
	// A reply that was cut off must not pass for one without the group.
	_, err := decoder.Token()
	return nil, err
}
