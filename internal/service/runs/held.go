package runs

import (
	"context"
	"time"

	"github.com/paraph-go/paraph/internal/driver/wire"
)

const heldTimeout = 2 * time.Second

// Held says why the workers cannot carry a run on for now. It is empty if they can, or if nobody can tell.
func (c *Client) Held(ctx context.Context, run string) (why string) {
	ctx, cancel := context.WithTimeout(ctx, heldTimeout)
	defer cancel()
	described, _ := c.temporal.DescribeWorkflowExecution(ctx, run, "") // nil has no activities
	for _, a := range described.GetPendingActivities() {
		// A notification that fails holds nothing up.
		if f := a.GetLastFailure(); f.GetApplicationFailureInfo() != nil && a.GetActivityType().GetName() != wire.NotifyActivity {
			return f.GetMessage()
		}
	}
	// Temporal does not see local activities, so only the workflow knows of those.
	if len(described.GetPendingActivities()) == 0 {
		_ = c.query(ctx, run, "", wire.HeldQuery, nil, &why)
	}
	return why
}
