package mockmodel

import (
	"encoding/json"
	"fmt"
	"maps"
)

// object is a JSON object. Each format has many shapes that are used once.
type object map[string]any

func (o object) with(changes object) object {
	o = maps.Clone(o)
	maps.Copy(o, changes)
	return o
}

func marshal[T object | map[string]string](v T) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err) // Only strings, numbers and collections of them get here.
	}
	return string(data)
}

// format encodes a reply both as one body and as server-sent events.
type format func(r Reply, id, model string) (whole object, events []object)

func callID(id string, i int) string { return fmt.Sprintf("call_%s_%d", id, i) }

func messages(r Reply, id, model string) (object, []object) {
	head := object{"type": "message", "id": "msg_" + id, "role": "assistant", "model": model}
	events := []object{{"type": "message_start", "message": head.with(object{
		"content": []object{}, "usage": object{"input_tokens": InputTokens, "output_tokens": 1},
	})}}
	var blocks []object
	add := func(block, empty, delta object) {
		at := object{"index": len(blocks)}
		blocks = append(blocks, block)
		events = append(events,
			at.with(object{"type": "content_block_start", "content_block": block.with(empty)}),
			at.with(object{"type": "content_block_delta", "delta": delta}),
			at.with(object{"type": "content_block_stop"}))
	}
	stop := "tool_use"
	for i, c := range r.Calls {
		add(object{"type": "tool_use", "id": callID(id, i), "name": c.Name, "input": c.Args},
			object{"input": object{}}, object{"type": "input_json_delta", "partial_json": marshal(c.Args)})
	}
	if len(r.Calls) == 0 {
		stop = "end_turn"
		add(object{"type": "text", "text": r.Text}, object{"text": ""}, object{"type": "text_delta", "text": r.Text})
	}
	usage := object{"input_tokens": InputTokens, "output_tokens": OutputTokens}
	return head.with(object{"content": blocks, "stop_reason": stop, "usage": usage}), append(events,
		object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		object{"type": "message_stop"})
}

func responses(r Reply, id, model string) (object, []object) {
	var items []object
	for i, c := range r.Calls {
		item := object{"id": "item_" + callID(id, i), "call_id": callID(id, i), "name": c.Name, "status": "completed"}
		if c.Namespace != "" {
			item["namespace"] = c.Namespace
		}
		if c.Source != "" {
			items = append(items, item.with(object{"type": "custom_tool_call", "input": c.Source}))
		} else {
			items = append(items, item.with(object{"type": "function_call", "arguments": marshal(c.Args)}))
		}
	}
	if len(items) == 0 {
		items = []object{{
			"type": "message", "id": "msg_" + id, "role": "assistant", "status": "completed",
			"content": []object{{"type": "output_text", "text": r.Text, "annotations": []object{}}},
		}}
	}
	head := object{"object": "response", "id": "resp_" + id, "model": model}
	whole := head.with(object{"status": "completed", "output": items, "usage": object{
		"input_tokens": InputTokens, "output_tokens": OutputTokens, "total_tokens": InputTokens + OutputTokens,
	}})
	events := []object{{"type": "response.created", "response": head.with(object{"status": "in_progress"})}}
	for i, item := range items {
		events = append(events, object{"type": "response.output_item.done", "output_index": i, "item": item})
	}
	return whole, append(events, object{"type": "response.completed", "response": whole})
}

func chat(r Reply, id, model string) (object, []object) {
	said := object{"role": "assistant", "content": r.Text}
	finish := "stop"
	if len(r.Calls) > 0 {
		calls := make([]object, len(r.Calls))
		for i, c := range r.Calls {
			calls[i] = object{
				"type": "function", "index": i, "id": callID(id, i),
				"function": object{"name": c.Name, "arguments": marshal(c.Args)},
			}
		}
		said = object{"role": "assistant", "tool_calls": calls}
		finish = "tool_calls"
	}
	chunk := object{"object": "chat.completion.chunk", "id": "chat_" + id, "model": model, "created": 1}
	last := chunk.with(object{"usage": object{
		"prompt_tokens": InputTokens, "completion_tokens": OutputTokens, "total_tokens": InputTokens + OutputTokens,
	}})
	whole := last.with(object{
		"object": "chat.completion", "choices": []object{{"index": 0, "message": said, "finish_reason": finish}},
	})
	return whole, []object{
		chunk.with(object{"choices": []object{{"index": 0, "delta": said}}}),
		last.with(object{"choices": []object{{"index": 0, "delta": object{}, "finish_reason": finish}}}),
	}
}

func generateContent(r Reply, _, _ string) (object, []object) {
	var parts []object
	for _, c := range r.Calls {
		parts = append(parts, object{"functionCall": object{"name": c.Name, "args": c.Args}})
	}
	if len(parts) == 0 {
		parts = []object{{"text": r.Text}}
	}
	whole := object{
		"candidates": []object{{"content": object{"role": "model", "parts": parts}, "finishReason": "STOP"}},
		"usageMetadata": object{
			"promptTokenCount": InputTokens, "candidatesTokenCount": OutputTokens,
			"totalTokenCount": InputTokens + OutputTokens,
		},
	}
	return whole, []object{whole}
}
