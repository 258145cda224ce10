package manifest

import (
	"bytes"
	"encoding/json"
	"iter"
)

// part is a piece of a file that can be parsed alone.
type part struct {
	text []byte
	// offset is where it starts in the file.
	offset int
}

func (p part) cut(from, to int) part { return part{p.text[from:to], p.offset + from} }

// documents cuts a file as kubectl does: a stream of JSON values, as jq prints, or
// else YAML at each line of ---. A fault in one then hides no other.
func documents(text []byte) iter.Seq[part] {
	if !isJSONStream(text) {
		return part{text: text}.yamlDocuments
	}
	// In JSON a tab can only be white space, and YAML does not allow it everywhere.
	withoutTabs := part{text: bytes.ReplaceAll(text, []byte("\t"), []byte(" "))}
	return withoutTabs.jsonValues(json.NewDecoder(bytes.NewReader(text)))
}

func (p part) yamlDocuments(yield func(part) bool) {
	start := 0
	at := 0
	for line := range bytes.Lines(p.text) {
		rest, hasDashes := bytes.CutPrefix(line, []byte("---"))
		isSeparator := hasDashes && (len(rest) == 0 || isBlank(rest[0]))
		// Directives such as %YAML belong to the document after them.
		followsDirective := p.text[start] == '%'
		if isSeparator && !followsDirective {
			if !yield(p.cut(start, at)) {
				return
			}
			start = at
			// A document may begin on the line of its separator.
			if len(bytes.TrimSpace(rest)) == 0 {
				start += len(line)
			}
		}
		at += len(line)
	}
	yield(p.cut(start, at))
}

func isJSONStream(text []byte) bool {
	trimmed := bytes.TrimSpace(text)
	if !bytes.HasPrefix(trimmed, []byte("{")) && !bytes.HasPrefix(trimmed, []byte("[")) {
		return false
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	for decoder.More() {
		if decoder.Decode(new(json.RawMessage)) != nil {
			return false
		}
	}
	return len(bytes.TrimSpace(text[decoder.InputOffset():])) == 0
}

// jsonValues returns the values that a decoder of the part has next.
func (p part) jsonValues(decoder *json.Decoder) iter.Seq[part] {
	return func(yield func(part) bool) {
		var value json.RawMessage
		for decoder.More() && decoder.Decode(&value) == nil {
			end := int(decoder.InputOffset())
			if !yield(p.cut(end-len(value), end)) {
				return
			}
		}
	}
}

// pieces returns a document whole, unless it is too large for that and is a List as
// kubectl get prints it. Then it returns the items.
func (p part) pieces() iter.Seq[part] {
	if countMarks(p.text) > maxMarks {
		if items := p.jsonItems(); items != nil {
			return items
		}
		if items := p.yamlItems(); items != nil {
			return items
		}
	}
	return func(yield func(part) bool) { yield(p) }
}

// jsonItems returns nil unless the part is a JSON object with an array of items.
func (p part) jsonItems() iter.Seq[part] {
	decoder := json.NewDecoder(bytes.NewReader(p.text))
	if first, _ := decoder.Token(); first != json.Delim('{') {
		return nil
	}
	for {
		key, err := decoder.Token()
		if err != nil {
			return nil
		}
		if key != "items" {
			_ = decoder.Decode(new(json.RawMessage)) // The next Token meets any error again.
			continue
		}
		if first, _ := decoder.Token(); first == json.Delim('[') {
			return p.jsonValues(decoder)
		}
	}
}

// yamlItems returns nil unless the part is laid out as kubectl prints a List in YAML.
func (p part) yamlItems() iter.Seq[part] {
	const itemsKey = "\nitems:\n"
	head, _, hasItems := bytes.Cut(p.text, []byte(itemsKey+"- "))
	if !hasItems || !bytes.HasPrefix(head, []byte("apiVersion: v1")) {
		return nil
	}
	return func(yield func(part) bool) {
		start := len(head) + len(itemsKey)
		at := start
		for line := range bytes.Lines(p.text[start:]) {
			endsItem := at > start && !isBlank(line[0])
			if endsItem {
				endsList := line[0] != '-'
				if !yield(p.cut(start, at)) || endsList {
					return
				}
				start = at
			}
			at += len(line)
		}
		yield(p.cut(start, at))
	}
}

func isBlank(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }
