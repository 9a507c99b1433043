// Package a2a holds the evidence that a worker submits and the A2A vocabulary
// it travels in. It uses only the core types of the A2A SDK.
package a2a

import sdk "github.com/a2aproject/a2a-go/v2/a2a"

type (
	// Message is one turn between a caller and an agent.
	Message = sdk.Message
	// Part is one piece of a Message.
	Part = sdk.Part
	// TaskState is where a task stands in its life.
	TaskState = sdk.TaskState
	// MessageRole says who sent a Message.
	MessageRole = sdk.MessageRole
)

// The states of a task.
const (
	StateSubmitted     = sdk.TaskStateSubmitted
	StateWorking       = sdk.TaskStateWorking
	StateInputRequired = sdk.TaskStateInputRequired
	StateAuthRequired  = sdk.TaskStateAuthRequired
	StateCompleted     = sdk.TaskStateCompleted
	StateFailed        = sdk.TaskStateFailed
	StateCanceled      = sdk.TaskStateCanceled
	StateRejected      = sdk.TaskStateRejected
)

// The senders of a message.
const (
	RoleUser  = sdk.MessageRoleUser
	RoleAgent = sdk.MessageRoleAgent
)
