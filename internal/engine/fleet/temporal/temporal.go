// Package temporal is the fleet's Broker on Temporal. A dispatch is a standalone
// activity that is never retried.
//
// It polls, heartbeats and completes through the client, and does not use the
// SDK's worker. That one drops a result after ten seconds without a server, does
// not stop a job that it is cut off from, and cannot give two queues one limit.
package temporal

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	commonpb "go.temporal.io/api/common/v1"
	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	taskqueuepb "go.temporal.io/api/taskqueue/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"

	"github.com/ralph-squad/ralph/internal/engine/fleet"
)

const (
	activityType = "ralph-job"
	// longestJob is only there because Temporal asks for one. Workers keep the run's own limits.
	longestJob = 30 * 24 * time.Hour
	// watchTime limits a wait for news. The server answers a second before it ends.
	watchTime = 4 * time.Second
	// pollTime is longer than the minute after which the server ends a poll.
	pollTime = 70 * time.Second
)

// Link makes Temporal the program's Broker. It reads Temporal's settings, and then
// takes them out of the environment, so that no agent or check inherits them.
func Link() {
	options, err := envconfig.LoadDefaultClientOptions()
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "TEMPORAL_") {
			err = errors.Join(err, os.Unsetenv(name))
		}
	}
	fleet.Connect = func() (fleet.Broker, error) {
		if err != nil {
			return nil, fmt.Errorf("read Temporal's settings: %w", err)
		}
		return connect(options)
	}
}

type broker struct {
	client    client.Client
	service   workflowservice.WorkflowServiceClient
	address   string
	namespace string
}

func connect(options client.Options) (fleet.Broker, error) {
	options.HostPort = cmp.Or(options.HostPort, client.DefaultHostPort)
	options.Namespace = cmp.Or(options.Namespace, client.DefaultNamespace)
	options.Logger = log.NewStructuredLogger(slog.New(slog.DiscardHandler))
	c, err := client.NewLazyClient(options)
	if err != nil {
		return nil, fmt.Errorf("connect to Temporal at %s: %w", options.HostPort, err)
	}
	return &broker{
		client:    c,
		service:   c.WorkflowService(),
		address:   options.HostPort,
		namespace: options.Namespace,
	}, nil
}

func (b *broker) Address() string { return b.address }

func (b *broker) Close() { b.client.Close() }

func (b *broker) Start(ctx context.Context, dispatch fleet.Dispatch) (ended bool, err error) {
	_, err = b.client.ExecuteActivity(ctx, client.StartActivityOptions{
		ID:                       dispatch.ID,
		TaskQueue:                dispatch.Queue,
		ScheduleToStartTimeout:   dispatch.QueueTime,
		StartToCloseTimeout:      longestJob,
		HeartbeatTimeout:         dispatch.LeaseTime,
		ActivityIDConflictPolicy: enumspb.ACTIVITY_ID_CONFLICT_POLICY_USE_EXISTING,
		ActivityIDReusePolicy:    enumspb.ACTIVITY_ID_REUSE_POLICY_REJECT_DUPLICATE,
		RetryPolicy:              &temporal.RetryPolicy{MaximumAttempts: 1},
	}, activityType, dispatch.Ticket)
	if _, isOld := errors.AsType[*serviceerror.ActivityExecutionAlreadyStarted](err); isOld {
		return true, nil
	}
	return false, orUnfit(err)
}

func (b *broker) Watch(ctx context.Context, id string, last fleet.State) (fleet.State, error) {
	if last.Cursor != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, watchTime)
		defer cancel()
	}
	response, err := b.service.DescribeActivityExecution(ctx, &workflowservice.DescribeActivityExecutionRequest{
		Namespace:               b.namespace,
		ActivityId:              id,
		RunId:                   last.Instance,
		LongPollToken:           last.Cursor,
		IncludeOutcome:          true,
		IncludeHeartbeatDetails: true,
	})
	if err != nil {
		return last, orUnfit(orGone(err))
	}
	info := response.GetInfo()
	if info == nil {
		return last, nil // nothing has changed
	}
	return fleet.State{
		Worker:   info.GetLastWorkerIdentity(),
		Beat:     unwrap(info.GetHeartbeatDetails()),
		Ended:    info.GetStatus() != enumspb.ACTIVITY_EXECUTION_STATUS_RUNNING,
		Canceled: info.GetRunState() == enumspb.PENDING_ACTIVITY_STATE_CANCEL_REQUESTED,
		Reply:    unwrap(response.GetOutcome().GetResult()),
		Instance: response.GetRunId(),
		Cursor:   response.GetLongPollToken(),
	}, nil
}

func (b *broker) Cancel(ctx context.Context, id string) error {
	_, err := b.service.RequestCancelActivityExecution(ctx, &workflowservice.RequestCancelActivityExecutionRequest{
		Namespace:  b.namespace,
		ActivityId: id,
		RequestId:  rand.Text(),
	})
	// It has ended, has been canceled already, or was never there. Watch tells which.
	_, isSettled := errors.AsType[*serviceerror.FailedPrecondition](err)
	if isSettled || errors.Is(orGone(err), fleet.ErrGone) {
		return nil
	}
	return err
}

func (b *broker) Workers(ctx context.Context, queue string) ([]string, error) {
	response, err := b.service.DescribeTaskQueue(ctx, &workflowservice.DescribeTaskQueueRequest{
		Namespace:     b.namespace,
		TaskQueue:     &taskqueuepb.TaskQueue{Name: queue, Kind: enumspb.TASK_QUEUE_KIND_NORMAL},
		TaskQueueType: enumspb.TASK_QUEUE_TYPE_ACTIVITY,
	})
	if _, isSlow := errors.AsType[*serviceerror.DeadlineExceeded](err); isSlow {
		return nil, context.DeadlineExceeded
	}
	var names []string
	for _, poller := range response.GetPollers() {
		names = append(names, poller.GetIdentity())
	}
	return names, err
}

func (b *broker) Poll(ctx context.Context, queue, worker string) (*fleet.Lease, error) {
	ctx, cancel := context.WithTimeout(ctx, pollTime)
	defer cancel()
	response, err := b.service.PollActivityTaskQueue(ctx, &workflowservice.PollActivityTaskQueueRequest{
		Namespace: b.namespace,
		TaskQueue: &taskqueuepb.TaskQueue{Name: queue, Kind: enumspb.TASK_QUEUE_KIND_NORMAL},
		Identity:  worker,
	})
	if err != nil || len(response.GetTaskToken()) == 0 {
		return nil, err
	}
	return &fleet.Lease{
		ID:     response.GetActivityId(),
		Worker: worker,
		Ticket: unwrap(response.GetInput()),
		Time:   response.GetHeartbeatTimeout().AsDuration(),
		Token:  response.GetTaskToken(),
	}, nil
}

func (b *broker) Heartbeat(ctx context.Context, lease *fleet.Lease, beat []byte) (canceled bool, err error) {
	response, err := b.service.RecordActivityTaskHeartbeat(ctx, &workflowservice.RecordActivityTaskHeartbeatRequest{
		Namespace: b.namespace,
		TaskToken: lease.Token,
		Identity:  lease.Worker,
		Details:   wrap(beat),
	})
	return response.GetCancelRequested(), orGone(err)
}

func (b *broker) Complete(ctx context.Context, lease *fleet.Lease, reply []byte) error {
	_, err := b.service.RespondActivityTaskCompleted(ctx, &workflowservice.RespondActivityTaskCompletedRequest{
		Namespace: b.namespace,
		TaskToken: lease.Token,
		Identity:  lease.Worker,
		Result:    wrap(reply),
	})
	return orGone(err)
}

func orGone(err error) error {
	if _, isGone := errors.AsType[*serviceerror.NotFound](err); isGone {
		return fleet.ErrGone
	}
	return err
}

func orUnfit(err error) error {
	if _, isMissing := errors.AsType[*serviceerror.Unimplemented](err); isMissing {
		return fmt.Errorf("%w: it needs standalone activities, which version 1.31 turns on with "+
			"the dynamic setting activity.enableStandalone", fleet.ErrUnfit)
	}
	return err
}

func wrap(data []byte) *commonpb.Payloads {
	payloads, _ := converter.GetDefaultDataConverter().ToPayloads(data) // bytes are stored as they are
	return payloads
}

func unwrap(payloads *commonpb.Payloads) []byte {
	if len(payloads.GetPayloads()) == 0 {
		return nil
	}
	return payloads.GetPayloads()[0].GetData()
}
