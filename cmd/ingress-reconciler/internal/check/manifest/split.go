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
	whole := part{text: text}
	if start := bytes.TrimSpace(text); len(start) > 0 && (start[0] == '{' || start[0] == '[') && isJSONStream(text) {
		// In JSON a tab can only be white space, and YAML does not allow it everywhere.
		whole.text = bytes.ReplaceAll(text, []byte("\t"), []byte(" "))
		return whole.jsonValues(json.NewDecoder(bytes.NewReader(text)))
	}
	return func(yield func(part) bool) {
		start, at := 0, 0
		for line := range bytes.Lines(text) {
			rest, isSeparator := bytes.CutPrefix(line, []byte("---"))
			// Directives such as %YAML belong to the document after them.
			if isSeparator && (len(rest) == 0 || isBlank(rest[0])) && text[start] != '%' {
				if !yield(whole.cut(start, at)) {
					return
				}
				if start = at; len(bytes.TrimSpace(rest)) == 0 {
					start += len(line)
				}
			}
			at += len(line)
		}
		yield(whole.cut(start, at))
	}
}

func isJSONStream(text []byte) bool {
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
		for value := (json.RawMessage{}); decoder.More() && decoder.Decode(&value) == nil; {
			if end := int(decoder.InputOffset()); !yield(p.cut(end-len(value), end)) {
				return
			}
		}
	}
}

// listItems cuts a List as kubectl get prints it, for one that is too large to parse
// whole. It returns nil for any other document.
func (p part) listItems() iter.Seq[part] {
	decoder := json.NewDecoder(bytes.NewReader(p.text))
	if open, _ := decoder.Token(); open == json.Delim('{') {
		for key, err := decoder.Token(); err == nil; key, err = decoder.Token() {
			if key != "items" {
				_ = decoder.Decode(new(json.RawMessage)) // The next Token meets any error again.
			} else if open, _ := decoder.Token(); open == json.Delim('[') {
				return p.jsonValues(decoder)
			}
		}
	}
	before, _, found := bytes.Cut(p.text, []byte("\nitems:\n- "))
	if !found || !bytes.HasPrefix(before, []byte("apiVersion: v1")) {
		return nil
	}
	return func(yield func(part) bool) {
		start := len(before) + len("\nitems:\n")
		at := start
		for line := range bytes.Lines(p.text[start:]) {
			if at > start && !isBlank(line[0]) {
				if !yield(p.cut(start, at)) || line[0] != '-' {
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

// countMarks counts the characters that can start a value or a comment. A document
// has at most two values for each, and one more.
func countMarks(text []byte) (count int) {
	for i, c := range text {
		switch c {
		case ',', '[', '{', '#':
			count++
		case ':', '-', '?':
			if i+1 == len(text) || isBlank(text[i+1]) || i > 0 && text[i-1] == '"' {
				count++
			}
		}
	}
	return count
}
