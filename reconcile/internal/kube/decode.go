package kube

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// protobufMagic opens a reply in protobuf. Custom resources come as JSON.
const protobufMagic = "k8s\x00"

// decodeList hands over each item of a list as it arrives. client-go would hold
// the whole reply, and all of its items, at once.
func decodeList(body io.Reader, newItem func() Object, each func(Object)) (meta metav1.ListMeta, err error) {
	reader := bufio.NewReaderSize(body, 256<<10)
	if magic, _ := reader.Peek(len(protobufMagic)); string(magic) == protobufMagic {
		_, _ = reader.Discard(len(magic))
		err = (&protobufList{reader: reader}).decode(&meta, newItem, each)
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
		switch key, err := decoder.Token(); {
		case err != nil:
			return err
		case key == "metadata":
			return decoder.Decode(meta)
		case key != "items":
			return decoder.Decode(&json.RawMessage{})
		}
		return eachJSON(decoder, func() error {
			item := newItem()
			err := withoutOverflow(decoder.Decode(item))
			if err == nil {
				each(item)
			}
			return err
		})
	})
}

// eachJSON calls next for each member of the object or array that comes next.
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

// withoutOverflow drops the error for a number too large for its field, after
// which decoding has gone on. Older API servers store such numbers in the filters
// of an HTTPRoute, and one tenant's must not fail the list for all.
func withoutOverflow(err error) error {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && strings.HasPrefix(mismatch.Value, "number ") {
		return nil
	}
	return err
}

// protobufList reads the envelope of a list, in which every field has a length.
type protobufList struct {
	reader *bufio.Reader
	value  []byte
}

const (
	// The envelope's second field holds the list, whose second field repeats.
	listField, metadataField, itemField = 2, 1, 2
	lengthDelimited                     = 2
	// maxItemBytes is far above what etcd stores.
	maxItemBytes = 64 << 20
)

type protobufMessage interface{ Unmarshal([]byte) error }

func (p *protobufList) decode(meta *metav1.ListMeta, newItem func() Object, each func(Object)) error {
	field, left, _, err := p.header()
	for err == nil && field != listField {
		if _, err = p.reader.Discard(left); err == nil {
			field, left, _, err = p.header()
		}
	}
	for err == nil && left > 0 {
		field, length, headerLength, err := p.header()
		if err != nil {
			return err
		}
		if left -= headerLength + length; left < 0 || length > maxItemBytes {
			return errors.New("an item of the list has an impossible length")
		}
		p.value = slices.Grow(p.value[:0], length)[:length]
		if _, err := io.ReadFull(p.reader, p.value); err != nil {
			return err
		}
		switch field {
		case metadataField:
			err = meta.Unmarshal(p.value)
		case itemField:
			err = p.item(newItem(), each)
		}
		if err != nil {
			return err
		}
	}
	return err
}

func (p *protobufList) item(item Object, each func(Object)) error {
	message, ok := item.(protobufMessage)
	if !ok {
		return fmt.Errorf("a %T cannot come as protobuf", item)
	}
	err := message.Unmarshal(p.value)
	if err == nil {
		each(item)
	}
	return err
}

// header reads a field's number and length, and says how many bytes they took.
func (p *protobufList) header() (field, length, read int, err error) {
	tag, err := p.reader.ReadByte()
	if err != nil {
		return 0, 0, 0, err
	}
	size, err := binary.ReadUvarint(p.reader)
	if err == nil && (tag&7 != lengthDelimited || size > 1<<40) {
		err = errors.New("the reply is not a list in protobuf")
	}
	var encoded [binary.MaxVarintLen64]byte
	return int(tag >> 3), int(size), 1 + binary.PutUvarint(encoded[:], size), err
}
