package server

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
)

// shape lists the fields of an object that hold further objects of the protocol. The
// others, such as metadata and data, are the caller's own and are never renamed.
type shape map[string]shape

// requestShape covers the parameters of every operation.
var requestShape = shape{
	"message":       {"parts": {}},
	"configuration": {"taskPushNotificationConfig": {}},
}

// inCamelCase renames fields such as task_id to taskId. A2A's JSON is ProtoJSON, whose
// readers take both names, but the SDK takes only the second. What is neither an object
// nor a list of objects is returned as it is.
func (s shape) inCamelCase(value json.RawMessage) (json.RawMessage, error) {
	var list []object
	if json.Unmarshal(value, &list) == nil {
		for _, item := range list {
			if err := s.rename(item); err != nil {
				return nil, err
			}
		}
		return json.Marshal(list)
	}
	var single object
	if json.Unmarshal(value, &single) == nil {
		if err := s.rename(single); err != nil {
			return nil, err
		}
		return json.Marshal(single)
	}
	return value, nil
}

type object map[string]json.RawMessage

func (s shape) rename(fields object) error {
	for name, value := range fields {
		camel := camelCase(name)
		other, isSet := fields[camel]
		if isSet && !bytes.Equal(other, value) {
			return refuse(a2a.ErrInvalidParams, "%.100s and %.100s differ: send only the second", name, camel)
		}
		delete(fields, name)
		fields[camel] = value
	}
	for name, inner := range s {
		if fields[name] == nil {
			continue
		}
		renamed, err := inner.inCamelCase(fields[name])
		if err != nil {
			return err
		}
		fields[name] = renamed
	}
	return nil
}

var underscoreAndLetter = regexp.MustCompile(`_[a-z]`)

func camelCase(name string) string {
	return underscoreAndLetter.ReplaceAllStringFunc(name, func(pair string) string {
		return strings.ToUpper(pair[1:])
	})
}
