package plan

import (
	"errors"
	"slices"
	"strings"
)

// This file reads the JSON object in a ralph-task fence.

var (
	fenceKeys = slices.Concat(inlineKeys,
		[]string{"binding", "title", "body", "context", "done", "approval", "hold", "together"})
	bindingKeys = []string{keyProvider, keyModel}
)

// applyFence sets what a fence says. The line is that of its opening backticks.
func (s *settings) applyFence(body string, line int) error {
	object, err := decodeJSON(body)
	if err == nil {
		err = s.applyObject(object, "", fenceKeys)
	}
	if e, ok := errors.AsType[*Error](err); ok {
		e.Line += line
		if strings.HasPrefix(e.Cause, "not valid JSON") {
			e.Fix = `write one object, such as {"id": "db", "after": ["api"]}`
		}
	}
	return err
}

// applyObject takes the known keys. In a message, a key has the prefix before it.
func (s *settings) applyObject(object *node, prefix string, known []string) error {
	if object.isList || object.isString || object.scalar != "" {
		return errorAt(object.line, "", "not valid JSON: an object was expected")
	}
	for i, value := range object.values {
		key := strings.ToLower(object.keys[i])
		if key == "accept_file" || key == "accept_files" {
			key = keyAcceptFile
		}
		if !slices.Contains(known, key) {
			fix := suggest(key, known, "use one of "+strings.Join(known, ", "))
			return errorAt(value.line, fix, "unknown key %q in a ralph-task block", prefix+clip(key))
		}
		if err := s.applyMember(key, value); err != nil {
			return err
		}
	}
	return nil
}

func (s *settings) applyMember(key string, value *node) error {
	wrongType := func(want string) error {
		return errorAt(value.line, "write "+want, "%q in a ralph-task block is empty or of the wrong type", key)
	}
	if field := s.textField(key); field != nil {
		if !value.isString || value.scalar == "" && slices.Contains(inlineKeys, key) {
			return wrongType("text in quotes")
		}
		*field = value.scalar
		return s.recordGiven(key, value.line)
	}
	if field := s.boolField(key); field != nil {
		if value.isString || value.scalar != "true" && value.scalar != "false" {
			return wrongType("true or false")
		}
		*field = *field || value.scalar == "true"
		return nil
	}
	field := s.listField(key)
	if field == nil {
		return s.applyObject(value, "binding.", bindingKeys)
	}
	s.explicitAfter = s.explicitAfter || key == keyAfter
	if key == keyAfter && value.scalar == "none" {
		return nil
	}
	texts := value.values
	if !value.isList {
		texts = []*node{value}
	}
	for _, text := range texts {
		if !text.isString || text.scalar == "" {
			return wrongType(`a list of texts, such as ["a", "b"]`)
		}
		*field = append(*field, text.scalar)
	}
	return nil
}
