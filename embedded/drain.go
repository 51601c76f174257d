package embedded

import (
	"context"
	"path"
	"strings"

	"go.temporal.io/api/serviceerror"
	"google.golang.org/grpc"
)

// drain ends long polls when the server stops. Temporal would wait a second
// for them. Other calls are left to finish, since they may be writing.
func (s *services) drain(ctx context.Context, request any, info *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
	if !waits(path.Base(info.FullMethod)) {
		return next(ctx, request)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.stopping, cancel)()
	response, err := next(ctx, request)
	if err != nil && s.stopping.Err() != nil {
		// Unlike Canceled, this makes a client try again, and so find the next host.
		return nil, serviceerror.NewUnavailable("the embedded Temporal server is stopping")
	}
	return response, err
}

func waits(method string) bool {
	return strings.HasPrefix(method, "Poll") ||
		method == "GetWorkflowExecutionHistory" || method == "QueryWorkflow" || method == "UpdateWorkflowExecution"
}
