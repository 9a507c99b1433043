package plan

import (
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
)

// This file reads the JSON object in a ralph-task fence.

var (
	fenceKeys = slices.Concat(inlineKeys,
		[]string{"binding", "title", "body", "context", "done", "approval", "hold", "together"})
	bindingKeys = []string{keyProvider, keyModel}
)

// member is one key of a JSON object, with its value and its line in the plan.
type member struct {
	key   string
	value json.RawMessage
	line  int
}

// applyFence sets what a fence says. The line is that of its opening backticks.
func (s *settings) applyFence(body string, line int) error {
	return eachMember(body, line+1, func(m member) error {
		if m.key == "binding" {
			return eachMember(string(m.value), m.line, s.applyBindingMember)
		}
		return s.applyMember(m)
	})
}

// eachMember visits the members of a JSON object, and refuses a key that repeats.
func eachMember(src string, firstLine int, visit func(member) error) error {
	dec := json.NewDecoder(strings.NewReader(src))
	currentLine := func() int { return firstLine + strings.Count(src[:dec.InputOffset()], "\n") }
	invalid := func(err error) error {
		const fix = `write one object, such as {"id": "db", "after": ["api"]}`
		return errorAt(currentLine(), fix, "the ralph-task block is not valid JSON: %v", err)
	}
	opening, _ := dec.Token()
	if opening != json.Delim('{') {
		return invalid(errors.New("an object was expected"))
	}
	seen := map[string]bool{}
	for dec.More() {
		token, err := dec.Token()
		if err != nil {
			return invalid(err)
		}
		key, _ := token.(string)
		m := member{key: strings.ToLower(key), line: currentLine()}
		if m.key == "accept_file" || m.key == "accept_files" {
			m.key = keyAcceptFile
		}
		if err := dec.Decode(&m.value); err != nil {
			return invalid(err)
		}
		if seen[m.key] {
			return errorAt(m.line, "keep one", "the key %q is repeated in a ralph-task block", m.key)
		}
		seen[m.key] = true
		if err := visit(m); err != nil {
			return err
		}
	}
	// Read the closing brace. Nothing may follow it.
	if _, err := dec.Token(); err != nil {
		return invalid(err)
	}
	if _, err := dec.Token(); !errors.Is(err, io.EOF) {
		return invalid(errors.New("text follows the object"))
	}
	return nil
}

func (s *settings) applyBindingMember(m member) error {
	if !slices.Contains(bindingKeys, m.key) {
		fix := suggest(m.key, bindingKeys, "use provider or model")
		return errorAt(m.line, fix, "unknown key %q in a ralph-task block", "binding."+clip(m.key))
	}
	return s.applyMember(m)
}

func (s *settings) applyMember(m member) error {
	if field := s.textField(m.key); field != nil {
		return s.applyText(m, field)
	}
	if field := s.listField(m.key); field != nil {
		return s.applyList(m, field)
	}
	if field := s.boolField(m.key); field != nil {
		var on bool
		if err := json.Unmarshal(m.value, &on); err != nil {
			return m.wrongType("true or false")
		}
		*field = *field || on
		return nil
	}
	fix := suggest(m.key, fenceKeys, "use one of "+strings.Join(fenceKeys, ", "))
	return errorAt(m.line, fix, "unknown key %q in a ralph-task block", clip(m.key))
}

func (s *settings) applyText(m member, field *string) error {
	err := json.Unmarshal(m.value, field)
	// Only a title, a body and a context may be empty.
	missing := *field == "" && slices.Contains(inlineKeys, m.key)
	if err != nil || m.value[0] != '"' || missing {
		return m.wrongType("text in quotes")
	}
	return s.recordGiven(m.key, m.line)
}

// applyList takes a list of texts, or a single text as a list of one.
func (s *settings) applyList(m member, field *[]string) error {
	list := string(m.value)
	if m.key == keyAfter && list == `"none"` {
		list = "[]"
	} else if list[0] == '"' {
		list = "[" + list + "]"
	}
	var values []string
	err := json.Unmarshal([]byte(list), &values)
	if err != nil || list[0] != '[' || slices.Contains(values, "") {
		return m.wrongType(`a list of texts, such as ["a", "b"]`)
	}
	*field = append(*field, values...)
	if m.key == keyAfter {
		s.explicitAfter = true
	}
	return nil
}

func (m member) wrongType(want string) error {
	return errorAt(m.line, "write "+want, "%q in a ralph-task block is empty or of the wrong type", m.key)
}
