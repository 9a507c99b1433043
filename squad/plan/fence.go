package plan

import (
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
)

var fenceKeys = slices.Concat(inlineKeys, []string{"binding", "title", "body", "context", "done", "approval"})

// applyFence reads the JSON of a ralph-task fence that opens on a line.
func (s *settings) applyFence(body string, line int) error {
	return members(body, line+1, func(key string, raw json.RawMessage, line int) error {
		if key != "binding" {
			return s.applyMember(key, raw, line)
		}
		return members(string(raw), line, func(key string, raw json.RawMessage, line int) error {
			if known := []string{keyProvider, keyModel}; !slices.Contains(known, key) {
				return fault(line, suggest(key, known, "use provider or model"), "unknown key %q in a ralph-task block", "binding."+clip(key))
			}
			return s.applyMember(key, raw, line)
		})
	})
}

// members visits the keys of a JSON object, and refuses one that repeats.
func members(src string, first int, visit func(key string, raw json.RawMessage, line int) error) error {
	dec := json.NewDecoder(strings.NewReader(src))
	line := func() int { return first + strings.Count(src[:dec.InputOffset()], "\n") }
	bad := func(err error) error {
		return fault(line(), `write one object, such as {"id": "db", "after": ["api"]}`, "the ralph-task block is not valid JSON: %v", err)
	}
	if open, _ := dec.Token(); open != json.Delim('{') {
		return bad(errors.New("an object was expected"))
	}
	seen := map[string]bool{}
	for dec.More() {
		token, err := dec.Token()
		if err != nil {
			return bad(err)
		}
		key, _ := token.(string)
		key = strings.ToLower(key)
		if key == "accept_file" || key == "accept_files" {
			key = keyAcceptFile
		}
		at := line()
		var raw json.RawMessage
		if err := dec.Decode(&raw); err != nil {
			return bad(err)
		}
		if seen[key] {
			return fault(at, "keep one", "the key %q is repeated in a ralph-task block", key)
		}
		seen[key] = true
		if err := visit(key, raw, at); err != nil {
			return err
		}
	}
	if _, err := dec.Token(); err != nil {
		return bad(err)
	}
	if _, err := dec.Token(); !errors.Is(err, io.EOF) {
		return bad(errors.New("text follows the object"))
	}
	return nil
}

func (s *settings) applyMember(key string, raw json.RawMessage, line int) error {
	wrong := func(want string) error {
		return fault(line, "write "+want, "%q in a ralph-task block is empty or of the wrong type", key)
	}
	list := map[string]*[]string{keyAccept: &s.Accept, keyAcceptFile: &s.AcceptFiles, keyPaths: &s.Paths, keyAfter: &s.After}[key]
	flag := map[string]*bool{"done": &s.Done, "approval": &s.Approval}[key]
	switch single := s.single(key); {
	case single != nil:
		if raw[0] != '"' || json.Unmarshal(raw, single) != nil || *single == "" && slices.Contains(inlineKeys, key) {
			return wrong("text in quotes")
		}
		return s.once(line, key)
	case list != nil:
		if string(raw) == `"none"` && key == keyAfter {
			raw = json.RawMessage("[]")
		} else if raw[0] == '"' {
			raw = json.RawMessage("[" + string(raw) + "]")
		}
		var values []string
		if raw[0] != '[' || json.Unmarshal(raw, &values) != nil || slices.Contains(values, "") {
			return wrong(`a list of texts, such as ["a", "b"]`)
		}
		*list, s.placed = append(*list, values...), s.placed || key == keyAfter
	case flag != nil:
		var on bool
		if json.Unmarshal(raw, &on) != nil {
			return wrong("true or false")
		}
		*flag = *flag || on
	default:
		return fault(line, suggest(key, fenceKeys, "use one of "+strings.Join(fenceKeys, ", ")), "unknown key %q in a ralph-task block", clip(key))
	}
	return nil
}
