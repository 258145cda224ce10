package kube

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/myorg/ingress-reconciler/selector/route"
)

// longName has a length that takes two bytes in protobuf.
var longName = strings.Repeat("x", 200)

func encodedLists(t *testing.T) map[string]string {
	list := corev1.ServiceList{
		ListMeta: metav1.ListMeta{ResourceVersion: "7"},
		Items:    []corev1.Service{{ObjectMeta: metav1.ObjectMeta{Name: longName}}, {ObjectMeta: metav1.ObjectMeta{Name: "web"}}},
	}
	raw, err := list.Marshal()
	require.NoError(t, err)
	envelope, err := (&runtime.Unknown{TypeMeta: runtime.TypeMeta{APIVersion: "v1", Kind: "ServiceList"}, Raw: raw}).Marshal()
	require.NoError(t, err)
	return map[string]string{
		"protobuf": protobufMagic + string(envelope),
		"JSON":     `{"kind": "ServiceList", "metadata": {"resourceVersion": "7"}, "items": [` + serviceJSON(longName, "") + "," + serviceJSON("web", "") + `]}`,
	}
}

func newService() Object { return &corev1.Service{} }

func TestListIsDecodedItemByItemAndReadToItsEnd(t *testing.T) {
	for encoding, text := range encodedLists(t) {
		var names []string
		body := strings.NewReader(text)
		meta, err := decodeList(body, newService, func(object Object) { names = append(names, object.GetName()) })
		require.NoError(t, err, encoding)
		assert.Equal(t, "7", meta.ResourceVersion, encoding)
		assert.Equal(t, []string{longName, "web"}, names, encoding)
		assert.Zero(t, body.Len(), encoding)
	}
}

func TestListThatIsCutOffAnywhereIsAnError(t *testing.T) {
	// After the list, the protobuf envelope has two empty fields.
	trailer := map[string]int{"protobuf": 4}
	for encoding, text := range encodedLists(t) {
		for length := range len(text) - trailer[encoding] {
			_, err := decodeList(strings.NewReader(text[:length]), newService, func(Object) {})
			require.Error(t, err, "%s, cut at %d", encoding, length)
			require.NotErrorIs(t, err, io.EOF, "%s, cut at %d", encoding, length)
		}
	}
}

func TestMalformedListIsAnError(t *testing.T) {
	for text, want := range map[string]string{
		protobufMagic + "\x08\x01":             "the reply is not a list in protobuf",
		protobufMagic + "\x12\x02\x12\x05":     "an item of the list has an impossible length",
		protobufMagic + "\x12\x03\x12\x01\x00": "illegal tag",
		`{"items": [{"metadata": "text"}]}`:    "cannot unmarshal string",
	} {
		_, err := decodeList(strings.NewReader(text), newService, func(Object) { t.Error("got an item of", text) })
		assert.ErrorContains(t, err, want)
	}
	_, err := decodeList(strings.NewReader(encodedLists(t)["protobuf"]), route.HTTPRoute.New, func(Object) {})
	assert.Error(t, err, "a custom resource has no protobuf")
}
