package provider

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	acp "github.com/coder/acp-go-sdk"

	"github.com/ralph-squad/ralph/internal/sandbox/contain"
)

// answer answers a request from the agent, at once. The only one that we serve is for a permission.
func (c *acpClient) answer(_ context.Context, method string, params json.RawMessage) (any, *acp.RequestError) {
	if method != acp.ClientMethodSessionRequestPermission {
		return nil, acp.NewMethodNotFound(method)
	}
	var request acp.RequestPermissionRequest
	if err := json.Unmarshal(params, &request); err != nil {
		return nil, acp.NewInvalidParams(err.Error())
	}
	return acp.RequestPermissionResponse{Outcome: c.decide(request)}, nil
}

func (c *acpClient) decide(request acp.RequestPermissionRequest) acp.RequestPermissionOutcome {
	c.mu.Lock()
	defer c.mu.Unlock()
	asked := request.ToolCall
	options := request.Options
	var tool acpTool
	if announced := c.tools[asked.ToolCallId]; announced != nil {
		tool = *announced
	}
	tool.patch(asked.Kind, asked.Title, asked.Locations)
	c.inMessage = false

	if c.allows(tool) {
		// An answer for good is the last resort, since the agent may keep it in the user's settings.
		option, offered := findOption(options, acp.PermissionOptionKindAllowOnce, acp.PermissionOptionKindAllowAlways)
		if offered {
			c.lastDenied = false
			c.usedTool = true
			return acp.NewRequestPermissionOutcomeSelected(option)
		}
	}
	c.lastDenied = true
	c.addDenial(tool.name(), tool.title)
	option, offered := findOption(options, acp.PermissionOptionKindRejectOnce, acp.PermissionOptionKindRejectAlways)
	if !offered {
		return acp.NewRequestPermissionOutcomeCancelled()
	}
	return acp.NewRequestPermissionOutcomeSelected(option)
}

// findOption returns the option of the first kind that is offered. Ids and order differ by agent.
func findOption(options []acp.PermissionOption, kinds ...acp.PermissionOptionKind) (acp.PermissionOptionId, bool) {
	for _, kind := range kinds {
		for _, option := range options {
			if option.Kind == kind {
				return option.OptionId, true
			}
		}
	}
	return "", false
}

// allows reports whether a tool call is within the request's level of access.
func (c *acpClient) allows(tool acpTool) bool {
	switch tool.kind {
	case acp.ToolKindRead, acp.ToolKindSearch, acp.ToolKindThink:
		return true
	}
	if c.req.Access != Edit {
		return false
	}
	switch tool.kind {
	case acp.ToolKindExecute:
		return true
	case acp.ToolKindEdit, acp.ToolKindDelete, acp.ToolKindMove, "":
		return c.mayWrite(tool.locations)
	case acp.ToolKindOther:
		// With paths, it asks for another folder, perhaps only to read it: containment tells the two apart.
		// With none, it is a tool that we know nothing about, such as one of an MCP server.
		return len(tool.locations) > 0 && (c.isContained() || c.mayWrite(tool.locations))
	}
	return false
}

func (c *acpClient) isContained() bool {
	return (&call{Request: c.req}).variable("RALPH_CONTAINED") == "1"
}

// mayWrite reports whether every location is in a folder that the call may write.
func (c *acpClient) mayWrite(locations []acp.ToolCallLocation) bool {
	if len(locations) == 0 {
		return true
	}
	dirs := append((&call{Request: c.req, vars: c.cfg.Env}).allowedDirs(), c.req.Dir)
	dirs = slices.DeleteFunc(dirs, func(dir string) bool { return dir == "" })
	// The agent may name a folder by its real path.
	dirs = append(dirs, contain.Subtract(dirs, nil)...)
	for _, location := range locations {
		path := filepath.Clean(location.Path)
		if !filepath.IsAbs(path) {
			path = filepath.Join(c.req.Dir, path)
		}
		holdsPath := func(dir string) bool { return strings.HasPrefix(path+"/", dir+"/") }
		if !slices.ContainsFunc(dirs, holdsPath) {
			return false
		}
	}
	return true
}
