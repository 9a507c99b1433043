package secret

import (
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ralph-squad/ralph/internal/base/text"
)

const maxFile = 1 << 20

var (
	assignment = regexp.MustCompile(`^(?:(?:export|const|let|var)\s+)?(?:([^\s=]+)\s*=|([^\s=]+):\s)\s*(.*)$`)
	quoted     = regexp.MustCompile(`^(?:"(?:[^"\\]|\\.)*"|'[^']*'|` + "`[^`]*`)")
	comment    = regexp.MustCompile(`\s+[#;].*$`)
	netrc      = regexp.MustCompile(`(?:^|\s)password\s+(\S+)`)
	encoded    = regexp.MustCompile(`^[A-Za-z0-9+/_-]{16,}={0,2}$`)
)

func (s set) addFile(name string, content []byte) {
	if len(content) > maxFile {
		return
	}
	body, err := text.Decode(name, content)
	if err != nil {
		// A secret is hidden even if its file is damaged, or is UTF-16 without a byte order mark.
		body = strings.ReplaceAll(string(content), "\x00", "")
	}
	s.addURLs(body)
	ext := strings.ToLower(filepath.Ext(name))
	if s.addDocument(body) || (ext == ".yaml" || ext == ".yml") && s.addYAML(body) {
		return
	}
	if bare := strings.TrimSpace(body); !strings.ContainsAny(bare, " \t\n=#") {
		s.addValue("token", bare)
	}
	s.addLines(body)
}

// addDocument adds the values of body if it is a JSON object or array.
func (s set) addDocument(body string) bool {
	body = strings.TrimSpace(body)
	if body == "" || body[0] != '{' && body[0] != '[' || !json.Valid([]byte(body)) {
		return false
	}
	decoder := json.NewDecoder(strings.NewReader(body))
	decoder.UseNumber()
	name := ""
	for {
		token, err := decoder.Token()
		if err != nil {
			return true
		}
		switch value := token.(type) {
		case json.Number:
			s.addValue(name, value.String())
		case string:
			if strings.HasPrefix(strings.TrimLeft(body[decoder.InputOffset():], " \t\r\n"), ":") {
				name = value
			} else {
				s.addURLs(value)
				s.addValue(name, value)
			}
		}
	}
}

// addYAML adds the values of body and reports whether all of it was YAML.
func (s set) addYAML(body string) bool {
	decoder := yaml.NewDecoder(strings.NewReader(body))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); err != nil {
			return errors.Is(err, io.EOF)
		}
		s.addNode("", &document)
	}
}

func (s set) addNode(name string, node *yaml.Node) {
	if node.Kind == yaml.ScalarNode {
		s.addValue(name, node.Value)
	}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 {
			name = child.Value
		} else {
			s.addNode(name, child)
		}
	}
}

// addLines reads the formats that have one value on each line, and PEM.
func (s set) addLines(body string) {
	// Inside a value that spans lines, closer is the text that ends it and openName is its name.
	var closer, openName string
	for line := range strings.Lines(body) {
		line = strings.TrimSpace(line)
		if closer != "" {
			value, _, closed := strings.Cut(line, closer)
			s.addValue(openName, value)
			if closed {
				closer = ""
			}
			// The quote may be a stray one, so the line is read as usual too.
		}
		if strings.HasPrefix(line, "-----BEGIN") && closer == "" {
			closer = "-----END"
			openName = ""
		}
		if encoded.MatchString(line) && !looksSecret(line) {
			s.add(line)
		}
		if match := netrc.FindStringSubmatch(line); match != nil && !strings.HasPrefix(line, "#") {
			s.addValue("password", match[1])
		}
		// A secret that is commented out is often still good.
		active := strings.TrimLeft(line, "#; \t")
		match := assignment.FindStringSubmatch(active)
		if match == nil {
			continue
		}
		name := strings.Trim(match[1]+match[2], `"'`)
		value := match[3]
		if active != line && !looksSecret(name) {
			continue
		}
		switch whole := quoted.FindString(value); {
		case whole != "":
			inner := whole[1 : len(whole)-1]
			s.addValue(name, inner)
			s.addDocument(inner)
			if unescaped, err := strconv.Unquote(whole); err == nil {
				s.addValue(name, unescaped)
			}
		case strings.IndexAny(value, "\"'`") == 0:
			closer = value[:1]
			openName = name
			s.addValue(name, value[1:])
		default:
			s.addValue(name, comment.ReplaceAllString(value, ""))
			s.addDocument(value)
		}
	}
}
