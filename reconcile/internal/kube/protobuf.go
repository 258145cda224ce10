package kube

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// listField is the field of the envelope that holds the list.
	listField = 2
	// The list has one metadataField, and an itemField for each item.
	metadataField = 1
	itemField     = 2

	// A tag holds a field's number above its wire type.
	wireTypeBits    = 3
	wireTypeMask    = 1<<wireTypeBits - 1
	lengthDelimited = 2

	// maxItemBytes is far above what etcd stores.
	maxItemBytes = 64 << 20
	maxListBytes = 1 << 40
)

// protobufList reads the envelope of a list, in which every field has a length.
type protobufList struct {
	reader  *bufio.Reader
	newItem func() Object
	each    func(Object)
	// value holds the latest field. Its memory is used again for the next.
	value []byte
}

// fieldHeader comes before the value of each field.
type fieldHeader struct {
	number      int
	valueBytes  int
	headerBytes int
}

type protobufMessage interface{ Unmarshal([]byte) error }

func (p *protobufList) decode(meta *metav1.ListMeta) error {
	left, err := p.skipToList()
	if err != nil {
		return err
	}
	for left > 0 {
		field, err := p.readHeader()
		if err != nil {
			return err
		}
		left -= field.headerBytes + field.valueBytes
		if left < 0 || field.valueBytes > maxItemBytes {
			return errors.New("an item of the list has an impossible length")
		}
		if err := p.decodeField(field, meta); err != nil {
			return err
		}
	}
	return nil
}

// skipToList returns the length of the list in bytes.
func (p *protobufList) skipToList() (int, error) {
	for {
		field, err := p.readHeader()
		if err != nil {
			return 0, err
		}
		if field.number == listField {
			return field.valueBytes, nil
		}
		if _, err := p.reader.Discard(field.valueBytes); err != nil {
			return 0, err
		}
	}
}

func (p *protobufList) decodeField(field fieldHeader, meta *metav1.ListMeta) error {
	p.value = slices.Grow(p.value[:0], field.valueBytes)[:field.valueBytes]
	if _, err := io.ReadFull(p.reader, p.value); err != nil {
		return err
	}
	switch field.number {
	case metadataField:
		return meta.Unmarshal(p.value)
	case itemField:
		return p.decodeItem()
	default:
		return nil
	}
}

func (p *protobufList) decodeItem() error {
	item := p.newItem()
	message, ok := item.(protobufMessage)
	if !ok {
		return fmt.Errorf("a %T cannot come as protobuf", item)
	}
	if err := message.Unmarshal(p.value); err != nil {
		return err
	}
	p.each(item)
	return nil
}

func (p *protobufList) readHeader() (fieldHeader, error) {
	tag, err := p.reader.ReadByte()
	if err != nil {
		return fieldHeader{}, err
	}
	length, err := binary.ReadUvarint(p.reader)
	if err != nil {
		return fieldHeader{}, err
	}
	if tag&wireTypeMask != lengthDelimited || length > maxListBytes {
		return fieldHeader{}, errors.New("the reply is not a list in protobuf")
	}
	var encoded [binary.MaxVarintLen64]byte
	lengthBytes := binary.PutUvarint(encoded[:], length)
	return fieldHeader{number: int(tag >> wireTypeBits), valueBytes: int(length), headerBytes: 1 + lengthBytes}, nil
}
