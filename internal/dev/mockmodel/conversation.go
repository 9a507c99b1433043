package mockmodel

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// Conversation is a request, the same in every wire format.
type Conversation struct {
	Model string
	// Tools names the tools on offer.
	Tools []string
	Turns []Turn
	// Body is the request as it was sent.
	Body string
}

// Turn is what the user or the model said. Tool results count as neither, and
// show as a user's turn with no text.
type Turn struct {
	FromModel bool
	Text      string
}

// Since finds the newest user's turn that contains marker. It returns that
// turn's text and how often the model has replied since, or "" and -1. A script
// built on it needs no state, and so serves many agents at once.
func (c Conversation) Since(marker string) (text string, replies int) {
	for _, t := range slices.Backward(c.Turns) {
		if t.FromModel {
			replies++
		} else if strings.Contains(t.Text, marker) {
			return t.Text, replies
		}
	}
	return "", -1
}

// request has the fields of all four formats.
type request struct {
	Model    string    `json:"model"`
	Stream   bool      `json:"stream"`
	Tools    []tool    `json:"tools"`
	Messages []message `json:"messages"`
	Input    []message `json:"input"`
	Contents []message `json:"contents"`
}

type message struct {
	Role    string  `json:"role"`
	Type    string  `json:"type"`
	Content content `json:"content"`
	Parts   content `json:"parts"`
	Tools   []tool  `json:"tools"`
}

type tool struct {
	Name     string `json:"name"`
	Function struct {
		Name string `json:"name"`
	} `json:"function"`
	Declarations []tool `json:"functionDeclarations"`
	Tools        []tool `json:"tools"`
}

// content is the text of a message, sent as a string or as a list of parts.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(c))
	}
	var parts []struct {
		Text string `json:"text"`
	}
	err := json.Unmarshal(data, &parts)
	for _, p := range parts {
		if p.Text != "" {
			*c += content(p.Text + "\n")
		}
	}
	return err
}

func (r request) conversation(path string, body []byte) Conversation {
	// Gemini names the model in the path.
	inPath, _, _ := strings.Cut(path[strings.LastIndex(path, "/")+1:], ":")
	c := Conversation{Model: cmp.Or(r.Model, inPath), Tools: names(r.Tools), Body: string(body)}
	for _, m := range slices.Concat(r.Messages, r.Input, r.Contents) {
		c.Tools = append(c.Tools, names(m.Tools)...)
		text := string(m.Content + m.Parts)
		switch {
		case m.Role == "assistant" || m.Role == "model" || strings.HasSuffix(m.Type, "_call"):
			// The Responses format sends each call of one reply as an item.
			if len(c.Turns) == 0 || !c.Turns[len(c.Turns)-1].FromModel {
				c.Turns = append(c.Turns, Turn{FromModel: true, Text: text})
			}
		case m.Role == "user":
			c.Turns = append(c.Turns, Turn{Text: text})
		case m.Role == "tool" || strings.HasSuffix(m.Type, "_output"):
			c.Turns = append(c.Turns, Turn{})
		}
	}
	return c
}

func names(tools []tool) []string {
	var all []string
	for _, t := range tools {
		if inner := slices.Concat(t.Declarations, t.Tools); len(inner) > 0 {
			all = append(all, names(inner)...)
		} else if name := cmp.Or(t.Name, t.Function.Name); name != "" {
			all = append(all, name)
		}
	}
	return all
}
