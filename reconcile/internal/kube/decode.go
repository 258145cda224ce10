package kube

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// protobufMagic opens a reply in protobuf. Custom resources come as JSON.
const protobufMagic = "k8s\x00"

// decodeList hands over each item of a list as it arrives. client-go would hold
// the whole reply, and all of its items, at once.
func decodeList(body io.Reader, newItem func() Object, each func(Object)) (meta metav1.ListMeta, err error) {
	reader := bufio.NewReaderSize(body, 256<<10)
	magic, _ := reader.Peek(len(protobufMagic))
	if string(magic) == protobufMagic {
		_, _ = reader.Discard(len(magic))
		list := protobufList{reader: reader, newItem: newItem, each: each}
		err = list.decode(&meta)
	} else {
		err = decodeJSONList(json.NewDecoder(reader), &meta, newItem, each)
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	// A connection is used again only if its reply was read to the end.
	if err == nil {
		_, err = reader.WriteTo(io.Discard)
	}
	return meta, err
}

func decodeJSONList(decoder *json.Decoder, meta *metav1.ListMeta, newItem func() Object, each func(Object)) error {
	return eachJSON(decoder, func() error {
		key, err := decoder.Token()
		switch {
		case err != nil:
			return err
		case key == "metadata":
			return decoder.Decode(meta)
		case key != "items":
			return decoder.Decode(&json.RawMessage{})
		}
		return eachJSON(decoder, func() error {
			item := newItem()
			if err := withoutOverflow(decoder.Decode(item)); err != nil {
				return err
			}
			each(item)
			return nil
		})
	})
}

// eachJSON calls next for each member of the object or array that comes next.
// A null has no members.
func eachJSON(decoder *json.Decoder, next func() error) error {
	opening, err := decoder.Token()
	if opening == nil {
		return err
	}
	for decoder.More() {
		if err := next(); err != nil {
			return err
		}
	}
	_, err = decoder.Token()
	return err
}

// withoutOverflow drops the error for a number too large for its field. The other
// fields have been decoded all the same. Older API servers store such numbers in the
// filters of an HTTPRoute, and one tenant's route must not fail the list for all.
func withoutOverflow(err error) error {
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if ok && strings.HasPrefix(mismatch.Value, "number ") {
		return nil
	}
	return err
}
