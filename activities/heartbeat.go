package activities

import (
	"context"
	"errors"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/activity"
)

const heartbeatEvery = time.Second

// beat tells Temporal that an activity lives, until stop is called. It does so past the
// SDK, which would cancel the activity over one heartbeat that is answered late, and
// hands over to the SDK only when Temporal wants the activity to end.
func beat(ctx context.Context) (stop func()) {
	// A tool call outlives cancellation, so the beat must too.
	ctx, stop = context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		for sleep(ctx, heartbeatEvery) {
			info := activity.GetInfo(ctx)
			one, cancel := context.WithTimeout(ctx, 2*heartbeatEvery) // one that hangs must not hold up the next
			answer, err := activity.GetClient(ctx).WorkflowService().RecordActivityTaskHeartbeat(one,
				&workflowservice.RecordActivityTaskHeartbeatRequest{Namespace: info.Namespace, TaskToken: info.TaskToken})
			cancel()
			_, forgotten := errors.AsType[*serviceerror.NotFound](err)
			if forgotten || answer.GetCancelRequested() || answer.GetActivityPaused() || answer.GetActivityReset() {
				activity.RecordHeartbeat(ctx)
			}
		}
	}()
	return stop
}
